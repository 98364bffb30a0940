package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

const (
	topFiles     = 5
	largestFix   = 3 // files of code, tests aside
	shortestFix  = 3 // words in its subject
	commitsTried = "--max-count=5000"
)

func searchBenchmark(flags *flag.FlagSet) func(context.Context, string) error {
	wanted := flags.Int("n", 100, "the newest commits whose subject says fix")
	return func(ctx context.Context, clone string) error {
		out, err := git.Run(ctx, clone, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%P %s", commitsTried)
		if err != nil {
			return err
		}
		x, err := index.Open(clone, index.Options{})
		if err != nil {
			return err
		}
		defer x.Close()
		plain, hits, tried := bm25{}, map[string]int{}, 0
		for record := range strings.SplitSeq(string(out), "\x00") {
			head, paths, _ := strings.Cut(record, "\n")
			parent, subject, _ := strings.Cut(head, " ")
			if tried == *wanted || parent == "" || !isFix(subject) {
				continue
			}
			snapshot, err := x.Commit(ctx, parent) // the fix itself is never seen
			if err != nil {
				return err
			}
			g := graph.New(snapshot)
			fixed := slices.DeleteFunc(strings.Split(paths, "\n"), func(name string) bool {
				return g.File(name) == nil || g.Place(g.File(name)) < 0 || g.Tests.MayBeTest(name)
			})
			if len(fixed) == 0 || len(fixed) > largestFix {
				continue
			}
			ours, err := ourFiles(ctx, g, subject)
			if err != nil {
				return err
			}
			tried++
			program := slices.DeleteFunc(slices.Clone(g.Code()), func(f *index.File) bool { return g.Tests.MayBeTest(f.Path) })
			for name, files := range map[string][]string{"winnow search": ours, "BM25": plain.rank(g.Code(), subject), "BM25 without tests": plain.rank(program, subject)} {
				if slices.ContainsFunc(files[:min(len(files), topFiles)], func(found string) bool { return slices.Contains(fixed, found) }) {
					hits[name]++
				}
			}
		}
		for _, name := range []string{"winnow search", "BM25", "BM25 without tests"} {
			fmt.Printf("%-20s %s\n", name, share(hits[name], tried))
		}
		return nil
	}
}

func isFix(subject string) bool {
	words := split(subject)
	return len(words) >= shortestFix && !slices.Contains(words, "typo") && !slices.Contains(words, "typos") &&
		slices.ContainsFunc(words, func(word string) bool { return word == "fix" || word == "fixes" || word == "fixed" })
}

func ourFiles(ctx context.Context, g *graph.Graph, query string) (files []string, err error) {
	a, err := impact.Of(ctx, g)
	if err != nil {
		return nil, err
	}
	hits, _, err := a.Search(ctx, query)
	for _, result := range a.Order(hits, impact.Combined) {
		if len(files) < topFiles && !slices.Contains(files, result.File.Path) {
			files = append(files, result.File.Path)
		}
	}
	return files, err
}

// bm25 is the textbook ranking of whole files, by their paths and text. It remembers the words of each that it has read.
type bm25 map[[sha256.Size]byte]document

type document struct {
	counts map[string]float64
	length float64
}

// split makes lower-case words of prose, snake_case and camelCase.
func split(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, previous := 0, ' '
		for at, r := range word {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				words, start = append(words, strings.ToLower(word[start:at])), at
			}
			previous = r
		}
		words = append(words, strings.ToLower(word[start:]))
	}
	return words
}

func (known bm25) read(f *index.File) document {
	source, _ := f.Source() // a file that cannot be read has only its path
	text := f.Path + "\n" + string(source)
	key := sha256.Sum256([]byte(text))
	if _, ok := known[key]; !ok {
		d := document{counts: map[string]float64{}}
		for _, word := range split(text) {
			d.counts[word]++
			d.length++
		}
		known[key] = d
	}
	return known[key]
}

func (known bm25) rank(files []*index.File, query string) []string {
	const k1, b = 1.2, 0.75
	documents, paths, average := make([]document, len(files)), make([]string, len(files)), 0.0
	for i, f := range files {
		documents[i], paths[i] = known.read(f), f.Path
		average += documents[i].length / float64(len(files))
	}
	scores := map[string]float64{}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(split(query)))) {
		having := 0.0
		for _, d := range documents {
			having += min(1, d.counts[word])
		}
		rarity := math.Log(1 + (float64(len(files))-having+0.5)/(having+0.5))
		for i, d := range documents {
			scores[paths[i]] += rarity * d.counts[word] * (k1 + 1) / (d.counts[word] + k1*(1-b+b*d.length/average))
		}
	}
	slices.SortStableFunc(paths, func(x, y string) int { return cmp.Compare(scores[y], scores[x]) })
	return paths
}
