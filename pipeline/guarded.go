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
	var answers sync.Map
	return &guard.Packages{
		Tree: s.files,
		Roots: sync.OnceValue(func() map[string]bool {
			roots := s.guard.Tests.ImportRoots()
			for _, folder := range folders {
				roots[path.Clean(strings.TrimPrefix(folder, s.repo.Root+"/"))] = true
			}
			return roots
		}),
		Installed: func(module string) bool {
			answer, _ := answers.LoadOrStore(module, sync.OnceValue(func() bool {
				// The answer outlasts the call that asked, so that call's end must not spoil it.
				found, err := interpreter.Finds(context.Background(), module, folders)
				return found || err != nil && graph.IsPythonLibrary(module)
			}))
			return answer.(func() bool)()
		},
	}
}
