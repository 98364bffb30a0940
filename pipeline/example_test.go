package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

func ExampleValidate() {
	pool, err := candidates.Load("patches", "")
	if err != nil {
		log.Fatal(err)
	}
	file, err := pipeline.Validate(context.Background(), pipeline.Request{
		Candidates:    pool,
		TestCommand:   "pytest tests",
		Reproductions: []pipeline.Reproduction{{Command: "python reproduce.py"}},
		Output:        "verdicts.jsonl",
		Options:       pipeline.Options{Retries: 1},
	})
	if err != nil {
		log.Fatal(err)
	}
	if ranking, err := file.Vote(verdict.Consensus); err == nil && ranking.Tier.AtLeast(verdict.TierRegression) {
		fmt.Print(file.Find(*ranking.Winner).Diff)
	}
}
