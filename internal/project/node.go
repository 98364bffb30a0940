package project

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Package is a package.json, and the program that runs its scripts.
type Package struct {
	Manager string
	Scripts map[string]string

	locked, needsPackages bool
	fault                 error
}

var lockFiles = []struct{ name, manager string }{
	{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
	{"package-lock.json", "npm"}, {"npm-shrinkwrap.json", "npm"},
}

// ReadPackage reads the one in dir. If there is none, it has no scripts.
func ReadPackage(files fs.FS, dir string) Package {
	var manifest struct {
		Scripts                       map[string]string
		PackageManager                string
		Dependencies, DevDependencies map[string]any
		Workspaces                    any
	}
	content, err := textio.ReadFile(files, path.Join(dir, "package.json"), testfiles.MaxSettingsBytes)
	if err == nil {
		err = json.Unmarshal(textio.Decode(content), &manifest)
	}
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); odd { // such as a comment among the scripts; the rest is read
		err = nil
	}
	p := Package{Scripts: manifest.Scripts, fault: err}
	if named, _, _ := strings.Cut(manifest.PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, named) {
		p.Manager = named
	}
	for _, lock := range lockFiles {
		if _, err := fs.Stat(files, path.Join(dir, lock.name)); err == nil && (p.Manager == "" || p.Manager == lock.manager) {
			p.Manager, p.locked = lock.manager, true
		}
	}
	if p.Manager == "" {
		p.Manager = "npm"
	}
	p.needsPackages = len(manifest.Dependencies)+len(manifest.DevDependencies) > 0 || manifest.Workspaces != nil
	return p
}

// Has reports whether a script does more than the placeholder that `npm init` writes.
func (p Package) Has(script string) bool {
	calls, err := shell.Calls(p.Scripts[script])
	return err != nil || slices.ContainsFunc(calls, func(call shell.Call) bool {
		return !slices.Contains([]string{"echo", "exit", "true", "false", ":"}, call.Program())
	})
}

func findNode(_ context.Context, f folder) *Suite {
	p := ReadPackage(f.base, f.dir)
	f.note("package.json", p.fault)
	if !p.Has("test") {
		return nil
	}
	s := &Suite{Command: p.Manager + " test", From: "package.json"}
	if p.Manager == "bun" { // `bun test` is its own runner
		s.Command = "bun run test"
	}
	words := strings.Fields(p.Scripts["test"])
	if slices.Contains(words, "react-scripts") { // which otherwise watches
		s.Command = "CI=true " + s.Command
	} else if slices.Contains(words, "--watch") || slices.Contains(words, "--watchAll") {
		s.problem = "that script watches for changes, and never ends"
	}
	if p.needsPackages && !exists(f.onDisk("node_modules")) && !exists(f.onDisk(".pnp.cjs")) {
		s.Setup = p.Manager + " install"
		if p.Manager == "npm" && p.locked {
			s.Setup = "npm ci"
		}
	}
	return f.needing(p.Manager, s)
}
