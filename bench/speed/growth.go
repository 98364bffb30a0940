package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

// A shape is a candidate that adds one text many times. In the path and the text, {i} counts them and {next} is one more.
type shape struct{ name, path, text string }

const repeatedBody = "    b = a + 1\n    c = b * 2\n    d = c - 3\n    if d > 4:\n        return b + c + d\n    return None\n"

var shapes = []shape{
	{"Functions with one body", "pkg000/new.py", "def f{i}(a):\n" + repeatedBody},
	{"Calls of unknown methods", "pkg000/new.py", "class C{i}:\n    def f(self):\n        return self.g{i}()\n"},
	{"Files with one function", "pkg000/new{i}.py", "def f(a):\n" + repeatedBody},
	{"Files that import the next", "pkg000/new{i}.py", "import pkg000.new{next}\n"},
	{"Files of one Go package", "pkg000/new{i}.go", "package pkg\n\nfunc F{i}() int { return F{next}() }\n"},
	{"Files of a virtual environment", "venv/lib/python3.11/site-packages/p/m{i}.py", "def f(a):\n" + repeatedBody},
}

func (s shape) diff(count int) string {
	files := map[string][]string{}
	for i := range count {
		fill := strings.NewReplacer("{i}", strconv.Itoa(i), "{next}", strconv.Itoa(i+1)).Replace
		for line := range strings.Lines(fill(s.text)) {
			files[fill(s.path)] = append(files[fill(s.path)], "+"+line)
		}
	}
	var diff strings.Builder
	diff.WriteString(generateDiffs(1)[0]) // so that something is left if the rest is set aside
	for path, lines := range files {
		fmt.Fprintf(&diff, "--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n%s", path, len(lines), strings.Join(lines, ""))
	}
	return diff.String()
}

// growth shows what ten times the files or repeats cost in one candidate. What a candidate of one costs is taken off
// both sides, since it would make any growth look gentle.
func (b *bench) growth() error {
	const small, large = 500, 5000
	repo, err := b.generateRepo(1)
	if err != nil {
		return err
	}
	fmt.Printf("\n### One large candidate\n\n| CPU, s | 1 | %d | %d | Growth beyond the first |\n|---|---|---|---|---|\n", small, large)
	var growths []float64
	for _, s := range shapes {
		var medians []float64
		for _, count := range []int{1, small, large} {
			dir, err := b.candidateFolder([]string{s.diff(count)}, ".diff")
			if err != nil {
				return err
			}
			_, cpu, _, err := b.costs("validate", "--repo", repo, "--candidates", dir, "-o")
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			medians = append(medians, race.Median(cpu))
		}
		growth := (medians[2] - medians[0]) / (medians[1] - medians[0])
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %.1fx |\n", s.name, medians[0], medians[1], medians[2], growth)
		growths = append(growths, growth)
	}
	b.summary = append(b.summary, row{
		work: "Ten times the files or repeats", winnow: fmt.Sprintf("%.1fx to %.1fx", slices.Min(growths), slices.Max(growths)), aim: "10x",
	})
	return nil
}
