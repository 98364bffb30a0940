package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/tools/go/packages"
)

func askGoTypes(ctx context.Context, root string) (uses []use, err error) {
	files := token.NewFileSet()
	loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: root, Fset: files, Tests: true, Mode: packages.LoadAllSyntax}, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the module does not compile")
	}
	inside := func(at token.Position) (place, bool) {
		name, err := filepath.Rel(root, at.Filename)
		return place{filepath.ToSlash(name), int32(at.Line)}, err == nil && filepath.IsLocal(name)
	}
	seen := map[token.Position]bool{} // a package is loaded again with its tests
	for _, p := range loaded {
		for name, object := range p.TypesInfo.Uses {
			at := files.PositionFor(name.Pos(), false)
			site, ok := inside(at)
			if _, isPackage := object.(*types.PkgName); !ok || isPackage || seen[at] {
				continue
			}
			seen[at] = true
			u := use{Path: site.Path, Name: name.Name, Line: site.Line, Column: int32(at.Column - 1)}
			if declared, ok := inside(files.PositionFor(object.Pos(), false)); ok {
				_, isLabel := object.(*types.Label)
				u.Declared, u.Local = []place{declared}, isLabel || object.Parent() != nil && object.Parent() != object.Pkg().Scope()
			}
			uses = append(uses, u)
		}
	}
	return uses, nil
}

//go:embed ask_jedi.py
var jediScript string

func askJedi(ctx context.Context, python, root string, sample int) (uses []use, err error) {
	command := exec.CommandContext(ctx, python, "-c", jediScript, root, strconv.Itoa(sample))
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("asking jedi with %s: %w", python, err)
	}
	err = json.Unmarshal(out, &uses)
	return uses, err
}
