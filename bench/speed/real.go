package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// sympyPools races each instance's published patches, on the base's version of the test files that the real fix changed.
func (b *bench) sympyPools() error {
	instances := map[string]swebench.Instance{}
	for name := range strings.SplitSeq(b.instances, ",") {
		for instance, err := range swebench.ReadInstances(name) {
			if err != nil {
				return err
			}
			instances[instance.ID] = instance
		}
	}
	var pools []tally
	for i, id := range strings.Split(b.pool, ",") {
		instance, found := instances[id]
		if !found {
			return fmt.Errorf("there is no instance %s", id)
		}
		repo, err := b.clone(b.sympy, instance.BaseCommit)
		if err != nil {
			return err
		}
		diffs, err := b.patchesOf(id, repo)
		if err != nil {
			return err
		}
		words := []string{b.python, "-m", "pytest", "-q"}
		for _, edit := range candidates.Parse([]byte(instance.TestPatch)).Edits() {
			if _, err := os.Stat(filepath.Join(repo, edit.Path)); err == nil {
				words = append(words, edit.Path)
			}
		}
		changes, _ := distinctChanges(repo, diffs)
		title := fmt.Sprintf("%s: %d patches, %d distinct", id, len(diffs), len(changes))
		spent, err := b.race(title, pool{repo, shell.Join(slices.Compact(words)), func() []string { return diffs }}, b.field(i < b.rivals)...)
		if err != nil {
			return err
		}
		pools = append(pools, spent)
	}
	b.sumUp(fmt.Sprintf("%d sympy pools", len(pools)), pools)
	return nil
}

// field is the contestants on a real pool.
func (b *bench) field(withRivals bool) []contestant {
	var rivals []contestant
	if withRivals {
		rivals = append([]contestant{b.loop()}, b.peer()...)
	}
	return slices.Concat([]contestant{b.floor()}, rivals, []contestant{b.winnowWith(), b.winnowWith("--fast")})
}

// patchesOf leaves out edits to tests, so that every contestant runs the same ones.
func (b *bench) patchesOf(instance, repo string) (diffs []string, err error) {
	for name := range strings.SplitSeq(b.predictions, ",") {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for p, err := range predictions.Read(bytes.NewReader(text)) {
			if err != nil {
				return nil, err
			} else if p.Instance != instance {
				continue
			}
			if change, err := candidates.Parse([]byte(p.Patch)).Apply(os.DirFS(repo)); err == nil {
				change.Files = slices.DeleteFunc(change.Files, func(f candidates.File) bool { return testfiles.NamedAsTest(f.Path) })
				diffs = append(diffs, change.Diff())
			}
		}
	}
	return slices.DeleteFunc(diffs, func(diff string) bool { return diff == "" }), nil
}

// goModule races candidates that each change one function, drawn at random from the whole module.
func (b *bench) goModule() error {
	repo, err := b.clone(b.module, "HEAD")
	if err != nil {
		return err
	}
	bodies, err := b.functionBodies(repo)
	if err != nil {
		return err
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })
	bodies = bodies[:min(len(bodies), b.goEdits)]
	_ = b.command(repo, "sh", "-c", b.goTest).Run() // a developer's checkout has been built before
	diffs := func() (diffs []string) {
		for _, body := range bodies {
			// The edit must reach the binary, or go would reuse its test results.
			edit := fmt.Appendf(nil, "\n\tif map[int]bool(nil)[%d] {\n\t\tpanic(0)\n\t}\n", rand.Int32())
			f, source := body.file, body.file.Old.Content
			f.New = &candidates.Blob{Content: slices.Concat(source[:body.start], edit, source[body.start:]), Mode: f.Old.Mode}
			diffs = append(diffs, (&candidates.Change{Files: []candidates.File{f}}).Diff())
		}
		return diffs
	}
	title := fmt.Sprintf("%d candidates, %s in %s", len(bodies), b.goTest, filepath.Base(b.module))
	spent, err := b.race(title, pool{repo, b.goTest, diffs}, b.field(b.rivals > 0)...)
	if err == nil {
		b.sumUp("A Go module", []tally{spent})
	}
	return err
}

type functionBody struct {
	file  candidates.File
	start int
}

func (b *bench) functionBodies(repo string) (bodies []functionBody, err error) {
	listed, err := git.Run(b.ctx, repo, "ls-files", "*.go", ":!*_test.go", ":!*testdata*")
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq(string(listed)) {
		content, err := os.ReadFile(filepath.Join(repo, name))
		if err != nil {
			return nil, err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), name, content, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		file := candidates.File{Path: name, Old: &candidates.Blob{Content: content, Mode: 0o644}}
		for _, declaration := range parsed.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
				bodies = append(bodies, functionBody{file, int(f.Body.Lbrace-parsed.FileStart) + 1})
			}
		}
	}
	return bodies, nil
}
