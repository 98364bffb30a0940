package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// A mutant replaces the bytes from start to end of one file.
type mutant struct {
	path       string
	original   *candidates.Blob
	start, end int
	with       string
}

func (m mutant) content() []byte {
	return slices.Concat(m.original.Content[:m.start], []byte(m.with), m.original.Content[m.end:])
}

// key names the mutant by its result, so that it outlasts a change in how mutants are chosen.
func (m mutant) key() string { return fmt.Sprintf("%s %.8x", m.path, sha256.Sum256(m.content())) }

func (m mutant) String() string {
	text := string(m.original.Content)
	return fmt.Sprintf("%s:%d %.40q to %q", m.path, 1+strings.Count(text[:m.start], "\n"), text[m.start:m.end], m.with)
}

func (m mutant) diff() string {
	mutated := &candidates.Blob{Content: m.content(), Mode: m.original.Mode}
	return (&candidates.Change{Files: []candidates.File{{Path: m.path, Old: m.original, New: mutated}}}).Diff()
}

// unloadable is m's file with a syntax error. It comes last, so that build constraints still hold.
func (m mutant) unloadable() mutant {
	size := len(m.original.Content)
	return mutant{m.path, m.original, size, size, "\n)]} unloadable {[(\n"}
}

var (
	notPrograms = strings.Fields("toml yaml hcl sql css html protobuf dockerfile")
	operators   = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
		"+": "-", "-": "+", "*": "+", "/": "*", "&&": "||", "||": "&&", "and": "or", "or": "and",
	}
	booleans = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
)

// mutation returns the text that may replace n.
func mutation(language string, n syntax.Node) (string, bool) {
	kind, parent := n.Kind(), n.Parent().Kind()
	switch {
	case kind == "expression_statement" && language == "python":
		return "pass", !slices.Contains([]string{"string", "ellipsis"}, n.FirstChild().Kind())
	case kind == "expression_statement" || kind == "assignment_statement":
		return "", true
	case !n.IsLeaf() || strings.Contains(kind, "string") || strings.Contains(kind, "comment"):
		return "", false
	case operators[kind] != "": // the same signs also make generics and pointers
		return operators[kind], strings.HasPrefix(parent, "binary") || strings.HasSuffix(parent, "_operator")
	case booleans[string(n.Text())] != "":
		return booleans[string(n.Text())], true
	}
	number, err := strconv.Atoi(string(n.Text()))
	return strconv.Itoa(number + 1), err == nil
}

// allMutants lists every mutant of the files that are the project's own code, in order.
func allMutants(files fs.FS) (all []mutant, err error) {
	tests := testfiles.New(files)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		language := syntax.LanguageOf(name)
		if err != nil || !entry.Type().IsRegular() || language == nil || slices.Contains(notPrograms, language.Name) ||
			tests.IsTest(name) || testfiles.IsVendored(name) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		original := &candidates.Blob{Mode: info.Mode()}
		if original.Content, err = fs.ReadFile(files, name); err != nil {
			return err
		}
		if tree, err := syntax.Parse(language, original.Content); err == nil {
			for n := range tree.Root().Preorder() {
				if with, ok := mutation(language.Name, n); ok {
					all = append(all, mutant{name, original, n.Start(), n.End(), with})
				}
			}
		}
		return nil
	})
	return all, err
}

// choose takes one mutant from each of count equal stretches, so that every file gets its share.
func choose(all []mutant, count int, seed uint64) []mutant {
	random := rand.New(rand.NewPCG(seed, 0))
	chosen := make([]mutant, min(count, len(all)))
	for i := range chosen {
		stretch := all[i*len(all)/len(chosen) : (i+1)*len(all)/len(chosen)]
		chosen[i] = stretch[random.IntN(len(stretch))]
	}
	return chosen
}
