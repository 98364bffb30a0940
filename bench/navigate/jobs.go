package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// parseAll is the floor for a cold index: it builds the syntax trees of the indexed files
// that have a grammar, on all cores, and does nothing with them.
func parseAll(ctx context.Context) error {
	paths, err := trackedFiles(ctx, ".")
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		if lang := syntax.LanguageOf(path); lang != nil && extract.BuiltIn().Of(path) != nil {
			group.Go(func() error {
				source, err := os.ReadFile(path)
				_, _ = syntax.Parse(lang, source) // the index goes on past such a file too
				return err
			})
		}
	}
	return group.Wait()
}

// rescan prints what a server pays on each call to learn that nothing changed.
func rescan(ctx context.Context) error {
	x, err := index.Open(".", index.Options{})
	if err != nil {
		return err
	}
	defer x.Close()
	var seconds []float64
	for range 21 {
		began := time.Now()
		if _, err := x.Scan(ctx); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds())
	}
	fmt.Printf("%.1f ms\n", 1000*race.Median(seconds))
	return nil
}
