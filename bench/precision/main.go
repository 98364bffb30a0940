// Command precision measures winnow's references against a SCIP index, and counts the names that it calls missing.
//
//	go run ./bench/precision [-scip FILE] [-v] CLONE
//	go run ./bench/precision -scip FILE -winnow BINARY [-sample N] [-seed N] CLONE
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

type options struct {
	clone, scip, winnow string
	sample              int
	seed                uint64
	verbose             bool
}

func main() {
	var o options
	flag.StringVar(&o.scip, "scip", "", "the clone's SCIP index; without one, only missing names are counted")
	flag.StringVar(&o.winnow, "winnow", "", "a built winnow: load the index into it, and compare its refs with the index")
	flag.IntVar(&o.sample, "sample", 200, "how many symbols -winnow is asked about")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of that sample")
	flag.BoolVar(&o.verbose, "v", false, "list each error and each missing name")
	flag.Parse()
	o.clone = flag.Arg(0)
	if err := run(context.Background(), o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "precision:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if o.clone == "" || o.winnow != "" && o.scip == "" {
		return errors.New("name a clone, and with -winnow a -scip file too")
	}
	if o.clone, err = filepath.Abs(o.clone); err != nil {
		return err
	}
	stored, err := index.Open(o.clone, index.Options{NoCache: true}) // so without a SCIP index that was loaded earlier
	if err != nil {
		return err
	}
	defer stored.Close()
	snapshot, err := stored.Scan(ctx)
	if err != nil {
		return err
	}
	g := graph.New(snapshot)
	if err := g.LoadAll(ctx); err != nil {
		return err
	}
	details := io.Discard
	if o.verbose {
		details = out
	}
	countMissing(g, out, details)
	if o.scip == "" {
		return nil
	}
	truth, err := readOracle(ctx, o.scip, os.DirFS(o.clone))
	if err != nil {
		return err
	}
	if o.winnow != "" {
		return agree(ctx, o, g, truth, out)
	}
	return compare(g, truth, details).print(out)
}

func countMissing(g *graph.Graph, out, details io.Writer) {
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
	fmt.Fprintf(out, "missing %d of %d references\n", missing, all)
}
