package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
)

// refs is the part of `winnow refs --json` that is compared.
type refs struct {
	Groups []struct {
		Path, Tier string
		Sites      []struct {
			Line int32
			Via  string
		}
	}
}

// agree loads the index into a built winnow, and counts the sampled symbols whose refs are the index's, line for line.
func agree(ctx context.Context, o options, g *graph.Graph, truth *oracle, out io.Writer) error {
	cache, err := os.MkdirTemp("", "precision")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)
	winnow := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(ctx, o.winnow, args...)
		command.Dir, command.Env, command.Stderr = o.clone, append(os.Environ(), "WINNOW_CACHE_DIR="+cache), os.Stderr
		printed, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("winnow %v: %w", args, err)
		}
		return printed, nil
	}
	for _, path := range []*string{&o.scip, &o.winnow} { // the commands run in the clone
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if _, err := winnow("index", "--scip", o.scip); err != nil {
		return err
	}
	symbols, undeclared := sample(g, truth, o.sample, o.seed)
	equal, whole, sites := 0, 0, 0
	for _, s := range symbols {
		id := g.ID(declarations(g, s)[0])
		printed, err := winnow("refs", "--json", "--limit", "100000", id)
		if err != nil {
			return err
		}
		var answer refs
		if err := json.Unmarshal(printed, &answer); err != nil {
			return fmt.Errorf("refs of %s: %w", id, err)
		}
		want := truth.linesUsing(s)
		bound, guessed := truth.differences(want, answer)
		for _, difference := range slices.Concat(bound, guessed) {
			fmt.Fprintf(out, "%s: %s\n", id, difference)
		}
		isWrong := func(difference string) bool {
			return strings.HasPrefix(difference, "lacks") || strings.HasSuffix(difference, "(compiler)")
		}
		equal, whole, sites = equal+count(len(bound)+len(guessed) == 0), whole+count(!slices.ContainsFunc(bound, isWrong)), sites+len(want)
	}
	fmt.Fprintf(out, "of %d symbols with %d lines of uses, refs has all those lines and no other from the index on %d, and adds none of its own on %d\n",
		len(symbols), sites, whole, equal)
	fmt.Fprintf(out, "%d more were drawn and passed over, as winnow's readers make no symbol of them\n", undeclared)
	return nil
}

// sample draws symbols until it has n that winnow can be asked about, and counts the others.
func sample(g *graph.Graph, truth *oracle, n int, seed uint64) (symbols []*symbol, undeclared int) {
	ids := slices.Sorted(maps.Keys(truth.symbols))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for _, id := range ids {
		switch s := truth.symbols[id]; {
		case len(symbols) == n || !s.isWanted():
		case len(declarations(g, s)) == 0:
			undeclared++
		default:
			symbols = append(symbols, s)
		}
	}
	return symbols, undeclared
}

func (o *oracle) linesUsing(s *symbol) map[place]bool {
	lines := map[place]bool{}
	for _, u := range o.uses {
		if slices.Contains(u.means, s) {
			lines[u.place] = true
		}
	}
	return lines
}

// differences lists the lines that an answer lacks or adds, and apart from those the guesses that it adds.
// Files that the index does not cover are not judged. Nor is a use through another symbol, which refs lists on purpose.
func (o *oracle) differences(want map[place]bool, answer refs) (bound, guessed []string) {
	lacking := maps.Clone(want)
	for _, group := range answer.Groups {
		isGuess := group.Tier == "unique" || group.Tier == "ambiguous"
		for _, site := range group.Sites {
			switch at := (place{group.Path, site.Line}); {
			case want[at] && !isGuess:
				delete(lacking, at)
			case want[at] || site.Via != "" || !o.files[at.path]:
			case isGuess:
				guessed = append(guessed, fmt.Sprintf("guesses %s", at))
			default:
				bound = append(bound, fmt.Sprintf("adds %s (%s)", at, group.Tier))
			}
		}
	}
	for at := range lacking {
		bound = append(bound, fmt.Sprintf("lacks %s", at))
	}
	slices.Sort(bound)
	return bound, guessed
}
