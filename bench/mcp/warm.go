package main

import (
	"fmt"
	"log"
	"runtime"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

// warmCalls times whole round trips over stdio.
func (b *bench) warmCalls() error {
	contestants := []race.Contestant[string]{b.contestant("`git grep -nw`", func() (string, error) {
		out, err := b.command("git", "-C", b.root, "grep", "-nw", "-e", b.symbol).Output()
		return string(out), err
	})}
	six := [][2]string{{"symbols", `{"operation":"find","name":%q}`}, {"find_referencing_symbols", `{"target":%q}`}}
	for _, server := range []struct {
		name, command string
		args          []string
		calls         [][2]string
	}{
		{"winnow", b.winnow, []string{"serve"}, six},
		{"agentless-mcp", b.agentless, []string{"--call-limit", "300"}, six},
		{"ast-mcp", b.ast, []string{"serve"}, [][2]string{{"search_symbols", `{"query":%q}`}}},
	} {
		if server.command == "" {
			continue
		}
		session, err := b.connect(&sdk.CommandTransport{Command: b.command(server.command, append(server.args, "--root", b.root)...)})
		if err != nil {
			return fmt.Errorf("%s: %w", server.name, err)
		}
		defer session.Close()
		for _, call := range server.calls {
			contestants = append(contestants, b.contestant(server.name+" `"+call[0]+"`", func() (string, error) {
				return b.ask(session, call[0], fmt.Sprintf(call[1], b.symbol))
			}))
		}
	}
	if _, err := race.Run("cold", 1, contestants...); err != nil {
		return err
	}
	log.Print("letting background indexing finish, and the new files' times settle")
	time.Sleep(10 * time.Second)
	runs, err := race.Run("warm", b.runs, contestants...)
	if err != nil {
		return err
	}
	fmt.Printf("%d cores; medians of %d runs\n\n| Call | ms | Times `git grep` |\n|---|---:|---:|\n", runtime.NumCPU(), b.runs)
	for i, c := range contestants {
		seconds := race.Median(runs[i].Seconds)
		fmt.Printf("| %s | %.1f | %.2f |\n", c.Name, 1000*seconds, seconds/race.Median(runs[0].Seconds))
	}
	return nil
}

func (b *bench) contestant(name string, ask func() (string, error)) race.Contestant[string] {
	checked := func() (string, error) {
		text, err := ask()
		if err == nil && !strings.Contains(text, b.symbol) {
			err = fmt.Errorf("the answer lacks %s: %.300s", b.symbol, text)
		}
		return text, err
	}
	return race.Contestant[string]{Name: name, Prepare: func() (func() (string, error), error) { return checked, nil }}
}
