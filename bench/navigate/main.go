// Command navigate times winnow's index and queries beside git grep, bare parsing and
// the peers, on a copy of a real repository, and prints Markdown tables.
//
//	go run ./bench/navigate -symbol NAME CLONE
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

type bench struct {
	ctx                    context.Context
	dir, self              string
	winnow, agentless, ast string
	earlier                string
	symbol, declaration    string
	coldRuns, warmRuns     int
	copies                 int
	limit                  time.Duration
}

func main() {
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.symbol, "symbol", "", "a function or class of the repository")
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: built from this checkout)")
	flag.StringVar(&b.earlier, "earlier", "", "another build of winnow, to compare the cold index and the queries about one symbol with")
	flag.StringVar(&b.declaration, "declaration", "", "a line that declares a function with %d in its name, to add to the symbol's file")
	flag.StringVar(&b.agentless, "agentless-mcp", "", "that peer's command, if it is to take part")
	flag.StringVar(&b.ast, "ast-mcp", "", "that peer's command, if it is to take part; it has no queries on the command line")
	flag.IntVar(&b.coldRuns, "cold-runs", 3, "runs of each cold index")
	flag.IntVar(&b.warmRuns, "warm-runs", 11, "runs of each query")
	flag.IntVar(&b.copies, "copies", 10, "copies of the files in the large repository; 0 for none")
	flag.DurationVar(&b.limit, "limit", 2*time.Minute, "the time that any one command may take")
	job := flag.String("job", "", "do one job in this folder and exit: parse or rescan")
	flag.Parse()
	log.SetFlags(0)
	var err error
	switch {
	case *job == "parse":
		err = parseAll(b.ctx)
	case *job == "rescan":
		err = rescan(b.ctx)
	case flag.NArg() != 1 || b.symbol == "" || min(b.coldRuns, b.warmRuns) < 1:
		err = errors.New("usage: navigate -symbol NAME [flags] CLONE")
	default:
		err = race.InFolder(&b.winnow, func(dir string) error { return b.run(dir, flag.Arg(0)) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(dir, clone string) (err error) {
	b.dir = dir
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	fmt.Printf("%d cores; medians of %d cold and %d warm runs\n", runtime.NumCPU(), b.coldRuns, b.warmRuns)
	small, err := b.measure(clone, 1, nil)
	if err != nil || b.copies == 0 {
		return err
	}
	b.agentless, b.ast, b.earlier, b.coldRuns, b.warmRuns = "", "", "", 1, (b.warmRuns+3)/4
	_, err = b.measure(clone, b.copies, small)
	return err
}

// measure prints the tables for some copies of the clone's files, and returns the medians by title and row.
func (b *bench) measure(clone string, copies int, oneCopy map[string]float64) (map[string]float64, error) {
	s, err := b.copyOf(clone, copies)
	if err != nil {
		return nil, err
	}
	t := &tables{subject: s, oneCopy: oneCopy, medians: map[string]float64{}}
	fmt.Printf("\n## %d files\n", s.files)

	cold := []row{{name: "only parsing", args: []string{b.self, "-job", "parse"}}}
	cold = append(cold, indexRow("winnow", b.winnow, s)...)
	cold = append(cold, indexRow("earlier", b.earlier, s)...)
	cold = append(cold, indexRow("agentless-mcp", b.agentless, s)...)
	cold = append(cold, indexRow("ast-mcp", b.ast, s)...)
	if err := t.race("Cold index", b.coldRuns, cold); err != nil {
		return nil, err
	}

	symbol, err := s.locate(b.winnow, b.symbol)
	if err != nil {
		return nil, err
	}
	edits := 0
	alter := func() error { // the symbol's own text changes, and its meaning does not
		return s.edit(symbol.Path, func(text string) string {
			lines := strings.SplitAfter(text, "\n")
			lines[symbol.Line-1] = strings.Replace(lines[symbol.Line-1], " ", "  ", 1)
			return strings.Join(lines, "")
		})
	}
	declare := func() error {
		edits++
		return s.edit(symbol.Path, func(text string) string { return text + fmt.Sprintf(b.declaration, edits) + "\n" })
	}
	type round struct {
		title  string
		before func() error
	}
	rounds := []round{{"Warm queries", nil}, {"After the symbol changed", alter}}
	if b.declaration != "" {
		rounds = append(rounds, round{"After its file gained a declaration", declare})
	}
	if err := alter(); err != nil { // for affected-tests to have a change to follow
		return nil, err
	}
	queries := [][]string{
		{"find-symbol", b.symbol}, {"expand", symbol.ID}, {"refs", b.symbol}, {"map"}, {"blast-radius", symbol.ID}, {"affected-tests", "--since", "HEAD"},
	}
	for _, round := range rounds {
		rows := []row{{name: "git grep -nw", args: []string{"git", "grep", "-nw", b.symbol}}}
		for _, tool := range []struct {
			name, program string
			queries       int
		}{{"winnow", b.winnow, len(queries)}, {"earlier", b.earlier, 3}, {"agentless-mcp", b.agentless, 4}} {
			for _, query := range queries[:tool.queries] {
				if tool.program != "" {
					rows = append(rows, row{tool.name + " " + query[0], append([]string{tool.program}, query...), round.before, tool.program == b.agentless})
				}
			}
		}
		if err := t.race(round.title, b.warmRuns, rows); err != nil {
			return nil, err
		}
	}
	out, _, err := s.run(b.self, "-job", "rescan")
	fmt.Printf("\nA scan that finds no change, in a process that stays: %s", out)
	return t.medians, err
}

func indexRow(name, program string, s *subject) []row {
	if program == "" {
		return nil
	}
	return []row{{name + " index", []string{program, "index"}, func() error { return s.forget(name, program) }, name != "winnow"}}
}

type match struct {
	ID   string `json:"stable_id"`
	Path string `json:"path"`
	Line int    `json:"start_line"`
}

// locate returns the best match for a name.
func (s *subject) locate(winnow, name string) (match, error) {
	out, _, err := s.run(winnow, "find-symbol", name, "--json")
	if err != nil {
		return match{}, err
	}
	var found struct{ Matches []match }
	if err := json.Unmarshal(out, &found); err != nil || len(found.Matches) == 0 {
		return match{}, errors.Join(fmt.Errorf("no symbol is named %s", name), err)
	}
	return found.Matches[0], nil
}
