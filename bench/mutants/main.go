// Command mutants compares winnow's verdicts on small edits of real projects with what each
// project's own test command says when it is run directly on the edited checkout.
//
//	go run ./bench/mutants [flags] CLONE COMMAND [CLONE COMMAND]... [-- flags for winnow validate]
//
// It edits each clone and restores it. It prints Markdown, and exits 1 if a verdict is wrong.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

type bench struct {
	winnow, truthFile string
	count             int
	seed              uint64
	directOnly        bool
	projects, extra   []string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.winnow, "winnow", "", "the binary to measure (default: build this checkout's)")
	flag.StringVar(&b.truthFile, "truth", "", "keep the results of direct runs in this `file`, and reuse them")
	flag.IntVar(&b.count, "mutants", 30, "mutants of each project")
	flag.Uint64Var(&b.seed, "seed", 1, "chooses the mutants")
	flag.BoolVar(&b.directOnly, "direct-only", false, "do the direct runs, and do not run winnow")
	flag.Parse()
	b.projects = flag.Args()
	if i := slices.Index(b.projects, "--"); i >= 0 {
		b.projects, b.extra = b.projects[:i], b.projects[i+1:]
	}
	if len(b.projects) == 0 || len(b.projects)%2 != 0 || b.count < 1 {
		log.Fatal("usage: mutants [flags] CLONE COMMAND [CLONE COMMAND]... [-- flags for winnow validate]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	if b.directOnly {
		err = b.run(ctx, "")
	} else {
		err = race.InFolder(&b.winnow, func(dir string) error { return b.run(ctx, dir) })
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, dir string) error {
	known, err := readTruths(b.truthFile)
	if err != nil {
		return err
	}
	var tallies []*tally
	for pair := range slices.Chunk(b.projects, 2) {
		// One project's trouble does not cost the others' results.
		if t, failure := b.measure(ctx, known, dir, pair[0], pair[1]); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", pair[0], failure))
		} else if t != nil {
			tallies = append(tallies, t)
		}
	}
	if len(tallies) > 0 {
		err = errors.Join(err, report(os.Stdout, tallies))
	}
	return err
}

func (b *bench) measure(ctx context.Context, known *truths, dir, clone, command string) (*tally, error) {
	p, err := openProject(ctx, clone, command, b.count, b.seed)
	if err != nil {
		return nil, err
	}
	log.Printf("%s: %d mutants", p.root, len(p.mutants))
	found, err := p.findTruths(ctx, known)
	if err != nil || b.directOnly {
		return nil, err
	}
	verdicts, err := b.validate(ctx, dir, p)
	if err != nil {
		return nil, err
	}
	return compare(p, found, verdicts)
}

// validate returns winnow's verdict file for the project's mutants.
func (b *bench) validate(ctx context.Context, dir string, p *project) ([]byte, error) {
	pool, err := os.MkdirTemp(dir, "")
	if err != nil {
		return nil, err
	}
	for i, m := range p.mutants {
		if err := os.WriteFile(filepath.Join(pool, idOf(i)+".diff"), []byte(m.diff()), 0o644); err != nil {
			return nil, err
		}
	}
	args := []string{"validate", "--repo", p.root, "--candidates", pool, "--test-cmd", p.command}
	cmd := exec.CommandContext(ctx, b.winnow, append(args, b.extra...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if ctx.Err() == nil && len(bytes.TrimSpace(out)) > 0 { // the exit status also tells that no candidate passed
		return out, nil
	}
	return nil, errors.Join(errors.New("winnow gave no verdicts"), err)
}

func idOf(index int) string { return fmt.Sprintf("m%03d", index) }
