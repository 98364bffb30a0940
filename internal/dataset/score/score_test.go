package score_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dataset/score"
	"github.com/patchwinnow/winnow/verdict"
)

func TestFiguresMatchTheirDefinitions(t *testing.T) {
	// In each of 100 pools two candidates tie. Half of the pools have one right candidate, listed first.
	scorer := score.New(0)
	for instance := range 100 {
		file := &verdict.File{Run: verdict.Run{NoTests: true}}
		for i, id := range []string{"m", "m#2"} {
			file.Candidates = append(file.Candidates, verdict.Candidate{ID: id, Index: i, Apply: verdict.Apply{Status: verdict.ApplyOK}, EquivalenceKey: &id})
		}
		line := `{"instance_id": "i", "model_name_or_path": "m", "resolved": %t}` + "\n"
		labels, err := score.ReadLabels(strings.NewReader(fmt.Sprintf(line+line, instance%2 == 0, false)))
		if err == nil {
			err = scorer.Add("i", file, labels.Of("i", file))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	result, err := scorer.Result()
	if err != nil {
		t.Fatal(err)
	}
	random, ladder, oracle := result.Pickers[0], result.Pickers[1], result.Pickers[len(result.Pickers)-1]
	if random.Resolved != 25 || ladder.Resolved != 50 || ladder.TiesAveraged != 25 || oracle.Resolved != 50 || result.Unlabelled != 0 {
		t.Errorf("%+v", result)
	}
	// A binomial of 100 at one half has 95% of its mass from 40 to 60.
	if low, high := oracle.Interval[0], oracle.Interval[1]; math.Abs(low-40) > 1 || math.Abs(high-60) > 1 {
		t.Errorf("the interval is %v", oracle.Interval)
	}
	if curve := result.Curve; len(curve) != 2 || math.Abs(curve[0].Resolved[score.Oracle]-25) > 2 || curve[1].Resolved[score.Oracle] != 50 {
		t.Errorf("the curve is %+v", curve)
	}
}
