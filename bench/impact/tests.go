package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/navigate"
)

// swaps are the edits. Each keeps the code well-formed, so that only a test can notice it.
var swaps = [][2]string{
	{" == ", " != "}, {" != ", " == "}, {" and ", " or "}, {" or ", " and "}, {" && ", " || "}, {" || ", " && "}, {" + ", " - "}, {" < ", " >= "}, {" > ", " <= "},
	{" is None", " is not None"}, {" is not None", " is None"}, {" not in ", " in "}, {"if not ", "if "}, {"True", "False"}, {"False", "True"},
	{" true", " false"}, {" false", " true"}, {"[0]", "[1]"}, {" = 0", " = 1"},
}

type mutation struct {
	file *index.File
	line int
	swap [2]string
}

// mutations lists every swap on a line of the program that declares or refers to something, which leaves prose out.
func mutations(g *graph.Graph, under string) (all []mutation) {
	for _, f := range g.Code() {
		source, err := f.Source()
		if err != nil || g.Tests.IsTest(f.Path) || !strings.HasPrefix(f.Path, under) {
			continue
		}
		isCode := map[int]bool{}
		for _, ref := range f.Facts().Refs {
			isCode[int(ref.Line)] = true
		}
		for _, s := range f.Facts().Symbols {
			isCode[int(s.Line)] = true
		}
		for i, line := range strings.Split(string(source), "\n") {
			for _, swap := range swaps {
				if isCode[i+1] && strings.Contains(line, swap[0]) {
					all = append(all, mutation{f, i + 1, swap})
				}
			}
		}
	}
	return all
}

// A suite runs units in order, until one fails: test files, or Go's packages.
type suite struct {
	dir    string
	runner []string
	units  []string
}

func unitsOf(tests []string) (units []string) {
	for _, name := range tests {
		if path.Ext(name) == ".go" {
			name = "./" + path.Dir(name)
		}
		if !slices.Contains(units, name) && !strings.Contains(name, "testdata") {
			units = append(units, name)
		}
	}
	return units
}

var (
	errUnusable = errors.New("the edit does not build, or the tests do not end")
	failedFile  = regexp.MustCompile(`(?m)^(?:FAILED|ERROR) ([^\s:]+)`)
)

const runLimit = 40 * time.Second

// firstFailure is the place of the first unit that fails, or -1.
func (s *suite) firstFailure(ctx context.Context, units []string) (int, error) {
	batches := [][]string{units}
	if s.runner[0] == "go" { // it would test packages side by side
		batches = slices.Collect(slices.Chunk(units, 1))
	}
	for i, batch := range batches {
		limited, cancel := context.WithTimeout(ctx, runLimit)
		cmd := exec.CommandContext(limited, s.runner[0], slices.Concat(s.runner[1:], batch)...)
		cmd.Dir, cmd.WaitDelay = s.dir, time.Second
		out, err := cmd.CombinedOutput()
		late := limited.Err() != nil
		cancel()
		switch match := failedFile.FindSubmatch(out); {
		case err == nil:
		case late, strings.Contains(string(out), "[build failed]"), strings.Contains(string(out), "test timed out"):
			return 0, errUnusable
		case match != nil && slices.Contains(units, string(match[1])):
			return slices.Index(units, string(match[1])), nil
		case s.runner[0] == "go", strings.Contains(string(out), "while loading conftest"):
			return i, nil
		default:
			return 0, fmt.Errorf("%w: %w\n%s", errUnusable, err, out)
		}
	}
	return -1, nil
}

// outcome is what became of one breaking edit.
type outcome struct{ failed, selected, near int }

// nearDistance is the bound whose effect is reported beside the whole selection's.
const nearDistance = 4

func testsBenchmark(flags *flag.FlagSet) func(context.Context, string) error {
	wanted := flags.Int("n", 100, "breaking edits")
	seed := flags.Uint64("seed", 1, "picks the edits")
	under := flags.String("under", "", "edit only the paths that start with this")
	tests := flags.String("tests", "", "the suite is the test files whose paths start with this")
	runner := flags.String("runner", "go test -vet=off -short -failfast -timeout=20s", "pytest with -x, or go test; it is given the tests")
	return func(ctx context.Context, clone string) error {
		dir, err := os.MkdirTemp("", "impact")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if _, err := git.Run(ctx, ".", "clone", "--quiet", "--shared", clone, dir); err != nil {
			return err
		}
		x, err := index.Open(dir, index.Options{NoCache: true})
		if err != nil {
			return err
		}
		defer x.Close()
		snapshot, err := x.Commit(ctx, "HEAD")
		if err != nil {
			return err
		}
		g := graph.New(snapshot)
		s := &suite{dir, strings.Fields(*runner), unitsOf(slices.DeleteFunc(g.Tests.Tests(), func(name string) bool { return !strings.HasPrefix(name, *tests) }))}
		if failed, err := s.firstFailure(ctx, s.units); err != nil || failed >= 0 {
			return errors.Join(fmt.Errorf("the suite must pass before any edit; its test number %d does not", failed+1), err)
		}
		edits := mutations(g, *under)
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
		return s.measure(ctx, edits, *wanted)
	}
}

func (s *suite) measure(ctx context.Context, edits []mutation, wanted int) error {
	repo, err := navigate.Open(s.dir, navigate.Options{NoCache: true})
	if err != nil {
		return err
	}
	defer repo.Close()
	var outcomes []outcome
	tried := 0
	for ; tried < len(edits) && len(outcomes) < wanted; tried++ {
		edit := edits[tried]
		o, err := s.try(ctx, repo, edit)
		if errors.Is(err, errUnusable) && ctx.Err() == nil || err == nil && o.failed < 0 {
			continue
		} else if err != nil {
			return err
		}
		outcomes = append(outcomes, o)
		fmt.Printf("%s:%d %q: failed at %d, %d near, %d selected\n", edit.file.Path, edit.line, edit.swap, o.failed+1, o.near, o.selected)
	}
	fmt.Printf("%d of %d edits broke a test, in a suite of %d\n", len(outcomes), tried, len(s.units))
	row := func(title string, size func(outcome) int) {
		hits, chosen := 0, 0
		for _, o := range outcomes {
			if chosen += size(o); o.failed < size(o) {
				hits++
			}
		}
		fmt.Printf("%-20s has a failing test for %s; %.1f%% of the suite\n", title, share(hits, len(outcomes)), 100*float64(chosen)/float64(len(outcomes)*len(s.units)))
	}
	row("the whole selection", func(o outcome) int { return o.selected })
	row(fmt.Sprint("distance ", nearDistance), func(o outcome) int { return o.near })
	for _, limit := range []int{5, 3, 1} {
		row(fmt.Sprint("the nearest ", limit), func(o outcome) int { return min(o.selected, limit) })
	}
	return nil
}

// try makes one edit, and runs the selected tests before the others.
func (s *suite) try(ctx context.Context, repo *navigate.Repo, edit mutation) (o outcome, err error) {
	source, err := edit.file.Source()
	if err != nil {
		return o, err
	}
	lines, name := strings.Split(string(source), "\n"), filepath.Join(s.dir, edit.file.Path)
	lines[edit.line-1] = strings.Replace(lines[edit.line-1], edit.swap[0], edit.swap[1], 1)
	if err := rewrite(name, []byte(strings.Join(lines, "\n"))); err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, rewrite(name, source)) }()
	found, err := repo.AffectedTests(ctx, navigate.AffectedTestsRequest{Change: navigate.Change{Since: "HEAD"}})
	if err != nil {
		return o, err
	}
	var selected []string
	for _, test := range found.Tests {
		if unit := unitsOf([]string{test.Path}); len(unit) == 0 || !slices.Contains(s.units, unit[0]) {
			continue
		}
		if selected = append(selected, test.Path); test.Distance <= nearDistance {
			o.near = len(unitsOf(selected))
		}
	}
	selected = unitsOf(selected)
	o.selected = len(selected)
	rest := slices.DeleteFunc(slices.Clone(s.units), func(unit string) bool { return slices.Contains(selected, unit) })
	o.failed, err = s.firstFailure(ctx, slices.Concat(selected, rest))
	return o, err
}

// rewrite also drops Python's compiled copy, which would pass for an edit of the same size made in the same second.
func rewrite(name string, content []byte) error {
	return errors.Join(os.WriteFile(name, content, 0o644), os.RemoveAll(filepath.Join(filepath.Dir(name), "__pycache__")))
}
