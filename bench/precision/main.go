// Command precision measures winnow's bound references against go/types or jedi, and counts the names that it calls missing.
//
//	go run ./bench/precision [-oracle go|jedi] [-python PATH] [-sample N] [-v] CLONE
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// A use is a name in the repository, with the oracle's word on it. Columns count bytes from 0.
type use struct {
	Path, Name   string
	Line, Column int32
	Declared     []place // empty if that is outside the repository
	Local        bool    // it is a parameter or a local variable
}

type place struct {
	Path string
	Line int32
}

func main() {
	oracle := flag.String("oracle", "", "go or jedi; without one, only missing names are counted")
	python := flag.String("python", "python3", "an interpreter that has jedi")
	sample := flag.Int("sample", 2000, "how many names jedi is asked about")
	verbose := flag.Bool("v", false, "list each wrong binding and missing name")
	flag.Parse()
	details := io.Discard
	if *verbose {
		details = os.Stderr
	}
	if err := run(context.Background(), flag.Arg(0), *oracle, *python, *sample, details); err != nil {
		fmt.Fprintln(os.Stderr, "precision:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, clone, oracle, python string, sample int, details io.Writer) error {
	if clone == "" {
		return errors.New("name a clone")
	}
	root, err := filepath.Abs(clone)
	if err != nil {
		return err
	}
	snapshot, err := index.Of(os.DirFS(root))
	if err != nil {
		return err
	}
	g := graph.New(snapshot)
	if err := g.LoadAll(ctx); err != nil {
		return err
	}
	countMissing(g, details)
	var uses []use
	switch oracle {
	case "":
		return nil
	case "go":
		uses, err = askGoTypes(ctx, root)
	case "jedi":
		uses, err = askJedi(ctx, python, root, sample)
	default:
		err = fmt.Errorf("no oracle is called %q", oracle)
	}
	if err != nil {
		return err
	}
	s := compare(g, uses, details)
	if s.bound == 0 {
		return errors.New("the oracle judged no bound reference")
	}
	fmt.Printf("precision %.2f%% (%d of %d), recall %.2f%% (of %d)\n",
		100*float64(s.right)/float64(s.bound), s.right, s.bound, 100*float64(s.right)/float64(s.wanted), s.wanted)
	fmt.Printf("%d of the right ones name another line for the same field of the same class\n", s.byField)
	return nil
}

func countMissing(g *graph.Graph, details io.Writer) {
	all, missing := 0, 0
	for _, f := range g.Code() {
		for i, t := range g.Bindings(f) {
			ref := f.Facts().Refs[i]
			if all++; t.Status == graph.Missing && !ref.Traits.Has(facts.Conditional|facts.Written) {
				missing++
				fmt.Fprintf(details, "missing %s:%d: %s\n", f.Path, ref.Line, ref.Name)
			}
		}
	}
	fmt.Printf("missing %d of %d references\n", missing, all)
}

// score counts references. Some of the right ones are so only by assignsField.
type score struct{ right, byField, bound, wanted int }

// assignsField reports whether a place is `self.name = ...` in the class that declares a field. jedi gives
// those places for a field, and winnow its annotation in the class's body or its first assignment.
func assignsField(field graph.Symbol, at place) bool {
	class := field.Parent().Facts()
	if at.Path != field.File.Path || field.Facts().Kind != facts.Property || at.Line < class.StartLine || at.Line > class.EndLine {
		return false
	}
	source, _ := field.File.Source() // without it nothing agrees
	lines := strings.Split(string(source), "\n")
	return int(at.Line) <= len(lines) && strings.Contains(lines[at.Line-1], "self."+field.Facts().Name)
}

func compare(g *graph.Graph, uses []use, details io.Writer) (s score) {
	for _, u := range uses {
		f := g.File(u.Path)
		if f == nil {
			continue
		}
		var bound []graph.Symbol
		if i := slices.IndexFunc(f.Facts().Refs, func(ref facts.Ref) bool { return ref.Line == u.Line && ref.Column == u.Column }); i >= 0 {
			bound = g.Bindings(f)[i].Symbols
		}
		right := slices.ContainsFunc(bound, func(symbol graph.Symbol) bool {
			return slices.Contains(u.Declared, place{symbol.File.Path, symbol.Facts().Line})
		})
		if !right && slices.ContainsFunc(bound, func(symbol graph.Symbol) bool {
			return slices.ContainsFunc(u.Declared, func(at place) bool { return assignsField(symbol, at) })
		}) {
			right = true
			s.byField++
		}
		if right || len(u.Declared) > 0 && !u.Local {
			s.wanted++
		}
		if len(bound) > 0 {
			s.bound++
		}
		if right {
			s.right++
		} else if len(bound) > 0 {
			fmt.Fprintf(details, "wrong %s:%d: %s is %s, not %v\n", u.Path, u.Line, u.Name, g.ID(bound[0]), u.Declared)
		}
	}
	return s
}
