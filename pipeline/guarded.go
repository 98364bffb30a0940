package pipeline

import (
	"context"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
)

// packages asks the tests' own Python what is installed, once for each name that a candidate brings.
func (s *subject) packages(settings *settings, probes []*probe) *guard.Packages {
	var folders []string
	for _, entry := range settings.env {
		if value, ok := strings.CutPrefix(entry, "PYTHONPATH="); ok {
			folders = filepath.SplitList(value)
		}
	}
	for _, p := range probes {
		for _, step := range p.executed.Steps {
			folders = append(folders, step.Dir, path.Dir(step.File))
			for _, folder := range filepath.SplitList(step.Env["PYTHONPATH"]) {
				if folder = strings.NewReplacer("$PWD", ".", "${PWD}", ".", "$(pwd)", ".").Replace(folder); !path.IsAbs(folder) {
					folder = path.Join(step.Dir, folder)
				}
				folders = append(folders, folder)
			}
		}
	}
	python, _ := compilers.FindPython(settings.Python, s.suite.executed.Calls(), "", s.repo.Root)
	interpreter := &compilers.Pool{Python: python, Dir: s.repo.Root, Env: settings.env}
	installed := &installedModules{interpreter: interpreter, folders: folders, answers: map[string]bool{}}
	return &guard.Packages{
		Tree: s.files,
		Roots: sync.OnceValue(func() map[string]bool {
			roots := s.guard.Tests.ImportRoots()
			for _, folder := range folders {
				roots[path.Clean(strings.TrimPrefix(folder, s.repo.Root+"/"))] = true
			}
			return roots
		}),
		Installed: installed.among,
	}
}

// installedModules remembers an interpreter's answers.
type installedModules struct {
	interpreter *compilers.Pool
	folders     []string

	mu      sync.Mutex
	answers map[string]bool
}

func (m *installedModules) among(modules []string) map[string]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	unknown := distinct(filter(modules, func(module string) bool {
		_, known := m.answers[module]
		return !known
	}))
	if len(unknown) > 0 {
		// The answers outlast the call that asked, so that call's end must not spoil them.
		found := m.interpreter.Finds(context.Background(), unknown, m.folders)
		for _, module := range unknown {
			isFound, told := found[module]
			m.answers[module] = isFound || !told && graph.IsPythonLibrary(module)
		}
	}
	installed := map[string]bool{}
	for _, module := range modules {
		installed[module] = m.answers[module]
	}
	return installed
}
