package checker

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/shell"
)

// job is one checker on one project.
type job struct {
	tool    *tool
	dir     string   // the project's folder
	changed []string // the files that call for it
	program string   // its whole path
	python  string   // the project's interpreter, if it has one of its own
}

func (j job) command() string { return shell.Quote(j.program) }

func (j job) String() string {
	if j.dir == "." {
		return j.tool.name
	}
	return j.tool.name + " in " + j.dir
}

// plan finds a job for each project that a change touches, or says why it has none.
func (r *Runner) plan(ctx context.Context, s *subject, after *view, files []candidates.File) (jobs []job, gaps []changes.Gap) {
	var seen []*language
	for _, t := range r.tools {
		l := t.language
		if slices.Contains(seen, l) && r.auto {
			continue
		}
		seen = append(seen, l)
		rivals := slices.DeleteFunc(slices.Clone(r.tools), func(o *tool) bool { return o != t && (!r.auto || o.language != l) })
		projects, strays := l.projects(after, files)
		_, strayAtBase := l.projects(s.base, files)
		for _, name := range strays {
			gaps = append(gaps, changes.Gap{
				Fatal: !slices.Contains(strayAtBase, name), // the change removed the manifest
				Path:  name, Reason: "no_project", Message: fmt.Sprintf("%s did not run: there is no %s above the file", t.name, l.manifests[0]),
			})
		}
		for _, dir := range slices.Sorted(maps.Keys(projects)) {
			if j, err := s.choose(ctx, rivals, job{dir: dir, changed: projects[dir]}); err != nil {
				gaps = append(gaps, changes.Gap{Path: projects[dir][0], Reason: "not_installed", Message: err.Error(), Fatal: !r.auto})
			} else {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs, gaps
}

// projects sorts the changed files by the nearest folder with a manifest. Strays are sources that have none.
func (l *language) projects(after *view, files []candidates.File) (projects map[string][]string, strays []string) {
	projects = map[string][]string{}
	for _, f := range files {
		if !l.concerns(f.Path) {
			continue
		}
		folders := slices.Collect(upwards(path.Dir(f.Path)))
		nearest := slices.IndexFunc(folders, func(dir string) bool {
			// A package may have a module called setup.py.
			return after.hasAny(dir, l.manifests...) && (dir == "." || !after.hasAny(dir, "__init__.py") || l != &python)
		})
		switch {
		case nearest >= 0:
			projects[folders[nearest]] = append(projects[folders[nearest]], f.Path)
		case l.anywhere:
			projects["."] = append(projects["."], f.Path)
		case f.New != nil && l.isSource(f.Path):
			strays = append(strays, f.Path)
		}
	}
	return projects, strays
}

// choose gives a job one of a language's checkers. The base decides, so that a change cannot pick its own.
func (s *subject) choose(ctx context.Context, rivals []*tool, j job) (job, error) {
	var folders, programs []string
	switch rivals[0].language {
	case &typescript:
		for dir := range upwards(j.dir) {
			folders = append(folders, filepath.Join(s.root, dir, "node_modules", ".bin"))
		}
	case &python:
		for _, environment := range project.Environments(ctx, s.base.commit, s.root, j.dir) {
			folders = append(folders, filepath.Join(environment, "bin"))
		}
		if len(folders) > 0 {
			j.python = filepath.Join(folders[0], "python")
		}
	}
	for _, t := range rivals {
		programs = append(programs, t.program)
		if program := findProgram(t.program, folders); program != "" &&
			(j.tool == nil || t.isSetUp(s.base, j.dir) && !j.tool.isSetUp(s.base, j.dir)) {
			j.tool, j.program = t, program
		}
	}
	if j.tool == nil {
		return j, fmt.Errorf("no checker ran for %s: install %s", rivals[0].language.name, strings.Join(programs, " or "))
	}
	return j, nil
}

// findProgram prefers the project's own folders to PATH.
func findProgram(name string, folders []string) string {
	for _, folder := range append(slices.Clone(folders), "") {
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return program
		}
	}
	return ""
}
