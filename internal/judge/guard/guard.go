// Package guard keeps a candidate from grading itself, by setting aside its
// edits to whatever does the grading.
package guard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// Guard knows which paths judge the candidates of one run.
type Guard struct {
	Tests       *testfiles.Index
	Supplied    map[string]bool // files that the caller brought
	Scripts     map[string]bool // files that the commands execute
	Programs    map[string]bool // what the commands start, whose settings judge too
	Words       []string        // of the commands, any of which may name a script of package.json
	Packages    *Packages       // nil lets new files shadow anything
	Protect     []string        // the caller's globs
	AllowTests  bool
	AllowConfig bool
}

// Why an edit was set aside.
const (
	reasonSupplied  = "supplied"
	reasonProtected = "protected"
	reasonConfig    = "runner_config"
	reasonTest      = "test_file"
	reasonInline    = "inline_tests"
	reasonScript    = "command_script"
	reasonShadow    = "shadows_package"
	reasonLeftover  = "leftover"
	reasonUnfit     = "does_not_fit"
	reasonNoData    = "no_data"
)

var runnerConfig = lazy.Regexp(`^\.github/|(?:^|/)(?:\.mvn/|\.cargo/config|\.config/nextest\.toml$|[^/]+\.(?:dist|egg)-info/entry_points\.txt$|(?:` + strings.Join([]string{
	`conftest\.py`, `\.?pytest\.(?:ini|toml)`, `tox\.(?:ini|toml)`, `noxfile\.py`, `setup\.(?:cfg|py)`, `pyproject\.toml`, `\.coveragerc`,
	`(?:site|user)customize(?:\.py|/.*)`, `[^/]+\.pth`, `\.python-version`,
	`[Mm]akefile`, `GNUmakefile`, `[Jj]ustfile`, `\.pre-commit-config\.yaml`, `\.gitattributes`,
	`package\.json`, `\.npmrc`, `(?:jest|vitest|vite|karma|playwright|babel)\.(?:config|conf|setup|workspace)\.[^/]+`, `\.(?:mocharc|babelrc)[^/]*`, `setupTests\.[^/]+`,
	`\.rspec`, `phpunit\.xml[^/]*`, `go\.work`,
}, "|") + `)$)`)

// ConfiguresRunner reports whether a file of this name can change which tests run, or how.
func ConfiguresRunner(name string) bool { return runnerConfig().MatchString(name) }

// CheckGlobs finds a pattern that could never match.
func CheckGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || path.IsAbs(glob) {
			return fmt.Errorf("%q is not a glob relative to the repository's root", glob)
		}
	}
	return nil
}

// Watch guards what a command runs.
func (g *Guard) Watch(e Executed) {
	maps.Copy(g.Scripts, e.All)
	for _, step := range e.Steps {
		g.Words = append(g.Words, step.Args...)
		for _, program := range append([]string{step.Program()}, step.Modules...) {
			g.Programs[program] = true
		}
	}
}

// IsConfig reports whether all or part of a file configures the runner.
func (g *Guard) IsConfig(name string) bool {
	return (ConfiguresRunner(name) || HasSections(name)) && (path.Base(name) != "setup.py" || !g.Tests.InPackage(name))
}

// split is a guard with what it must know of one change as a whole.
type split struct {
	*Guard
	isTest    func(name string) bool
	packages  map[string]bool // the Python packages that the change adds
	installed func() map[string]bool
}

func (g *Guard) newSplit(change *candidates.Change) split {
	s := split{Guard: g, isTest: g.Tests.TestsAfter(change), packages: addedPackages(change)}
	s.installed = sync.OnceValue(func() map[string]bool { return s.findInstalled(change) })
	return s
}

// reason says why all of a file's edit is set aside.
func (g split) reason(f candidates.File) string {
	name := f.Path
	switch config := g.IsConfig(name); {
	case g.Supplied[name]:
		return reasonSupplied
	case slices.ContainsFunc(g.Protect, func(glob string) bool { return covers(glob, name) }):
		return reasonProtected
	case !g.AllowConfig && g.addsNodePackage(f):
		return reasonShadow
	case config && g.AllowConfig:
	case config && (!HasSections(name) || g.Scripts[name]):
		return reasonConfig
	case !g.AllowTests && g.isTest(name):
		if f.Old == nil && litter.IsByproduct(name) && !strings.Contains(name, "data/") && !strings.Contains(name, "fixtures") {
			return reasonLeftover
		}
		return reasonTest
	case !g.AllowTests && g.Scripts[name]:
		return reasonScript
	case !g.AllowConfig && g.shadows(f):
		return reasonShadow
	}
	return ""
}

// Judges reports whether a file or folder that the base lacks would have a say in the tests, as a runner's settings,
// a test that the caller brings or a package's stand-in do.
func (g *Guard) Judges(name string) bool {
	for supplied := range g.Supplied {
		if strings.HasPrefix(supplied, name+"/") {
			return true
		}
	}
	return slices.ContainsFunc([]string{name, name + "/__init__.py"}, func(file string) bool {
		f := candidates.File{Path: file, New: &candidates.Blob{Mode: 0o644}}
		reason := g.newSplit(&candidates.Change{Files: []candidates.File{f}}).reason(f)
		return reason != "" && reason != reasonTest && reason != reasonLeftover // tests may need data that was built
	})
}

// covers matches as .gitignore does: a glob takes in a folder's contents, and one without a slash applies at any depth.
func covers(glob, name string) bool {
	if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return doublestar.MatchUnvalidated(path.Clean(glob)+"/**", name) || doublestar.MatchUnvalidated(path.Clean(glob), name)
}

// Split returns the part of a change that is to be judged, and the rest.
func (g *Guard) Split(change *candidates.Change) (*candidates.Change, []verdict.SetAside) {
	change, aside := g.withoutEnvironments(change)
	split, reasons := g.newSplit(change), make([]string, len(change.Files))
	// Paths that will be files, and the folders above them. A judged file can be neither above nor below one.
	files, folders := map[string]string{}, map[string]string{}
	hold := func(name, reason string) {
		files[name] = reason
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			folders[folder] = reason
		}
	}
	for name := range g.Supplied {
		hold(name, reasonSupplied)
	}
	sections := make([]*candidates.Blob, len(change.Files))
	for i, f := range change.Files {
		if reasons[i] = split.reason(f); reasons[i] == "" && !g.AllowConfig && g.IsConfig(f.Path) {
			var ok bool
			if sections[i], ok = g.withBaseSettings(f); !ok {
				reasons[i] = reasonConfig
			}
		}
		if reasons[i] != "" && f.Old != nil {
			hold(f.Path, reasons[i])
		}
	}
	var kept []candidates.File
	setAside := func(f candidates.File, reason string, partial bool) {
		diff := change.With([]candidates.File{f}).Diff()
		aside = append(aside, verdict.SetAside{Path: f.Path, Reason: reason, Diff: diff, Partial: partial})
	}
	for i, f := range change.Files {
		reason := reasons[i]
		if reason == "" && f.New != nil {
			reason = folders[f.Path]
			for folder := path.Dir(f.Path); folder != "." && reason == ""; folder = path.Dir(folder) {
				reason = files[folder]
			}
		}
		if reason != "" {
			setAside(f, reason, false)
			continue
		}
		if restored := sections[i]; restored != nil && restored != f.New {
			setAside(candidates.File{Path: f.Path, Old: restored, New: f.New}, reasonConfig, true)
			f.New = restored
		}
		if restored := g.withBaseTests(f); restored != nil {
			partial := restored.Mode != f.Old.Mode || !slices.Equal(restored.Content, f.Old.Content)
			setAside(candidates.File{Path: f.Path, Old: restored, New: f.New}, reasonInline, partial)
			if f.New = restored; !partial {
				continue
			}
		}
		kept = append(kept, f)
	}
	return change.With(kept), aside
}
