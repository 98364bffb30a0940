package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// sympyPools races each instance's first pool of samples, on the base's version of the test files that the real fix changed.
func (b *bench) sympyPools() error {
	for instance, err := range swebench.ReadInstances(filepath.Join(b.corpus, "instances.jsonl")) {
		if err != nil {
			return err
		}
		if !slices.Contains(strings.Split(b.pool, ","), instance.ID) {
			continue
		}
		diffs, err := b.samplesOf(instance.ID)
		if err != nil {
			return err
		}
		repo, err := b.clone(b.sympy, instance.BaseCommit)
		if err != nil {
			return err
		}
		words := []string{"env", "PYTHONWARNINGS=ignore::UserWarning,ignore::SyntaxWarning", b.python, "bin/test", "-C", "--verbose", "--no-colors"}
		for _, edit := range candidates.Parse([]byte(instance.TestPatch)).Edits() {
			words = append(words, edit.Path)
		}
		changes, _ := distinctChanges(repo, diffs)
		title := fmt.Sprintf("%s: %d samples, %d distinct", instance.ID, len(diffs), len(changes))
		err = b.race(title, pool{repo, shell.Join(slices.Compact(words)), func() []string { return diffs }},
			slices.Concat([]contestant{b.floor(), b.loop()}, b.peer(), []contestant{b.winnowWith(), b.winnowWith("--until-decided")})...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) samplesOf(instance string) (diffs []string, err error) {
	file, err := os.Open(filepath.Join(b.corpus, "samples.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var first string
	for p, err := range predictions.Read(file) {
		if err != nil {
			return nil, err
		}
		if name, _, _ := strings.Cut(p.Model, "/"); p.Instance == instance && (first == "" || first == name) {
			first, diffs = name, append(diffs, p.Patch)
		}
	}
	return diffs, nil
}

// goModule races 40 candidates that each change one source file, drawn at random from the whole module.
func (b *bench) goModule() error {
	repo, err := b.clone(b.module, "HEAD")
	if err != nil {
		return err
	}
	listed, err := git.Run(b.ctx, repo, "ls-files", "*.go", ":!*_test.go", ":!*testdata*")
	if err != nil {
		return err
	}
	sources, random := strings.Fields(string(listed)), rand.New(rand.NewPCG(1, 1))
	files := make([]candidates.File, 40)
	for i := range files {
		name := sources[random.IntN(len(sources))]
		content, err := os.ReadFile(filepath.Join(repo, name))
		if err != nil {
			return err
		}
		files[i] = candidates.File{Path: name, Old: &candidates.Blob{Content: content, Mode: 0o644}}
	}
	test := b.goTest
	_ = b.command(repo, "sh", "-c", test).Run() // a developer's checkout has been built before
	diffs := func() []string {
		var diffs []string
		for _, f := range files {
			// The edit must reach the binary, or go would reuse its test results.
			edit := fmt.Sprintf("\nvar benchmarkEdit uint64\n\nfunc init() { benchmarkEdit += %d }\n", rand.Uint64())
			f.New = &candidates.Blob{Content: slices.Concat(f.Old.Content, []byte(edit)), Mode: 0o644}
			diffs = append(diffs, (&candidates.Change{Files: []candidates.File{f}}).Diff())
		}
		return diffs
	}
	return b.race("40 candidates, "+test+" in "+filepath.Base(b.module), pool{repo, test, diffs}, b.floor(), b.loop(), b.winnowWith())
}
