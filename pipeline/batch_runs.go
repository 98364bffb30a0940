package pipeline

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
)

// runsOfFile sorts one file's predictions into runs: a model's first patch for each instance, its second, and so on.
// A run's candidates get one id in every instance, so that the totals by id are the run's.
type runsOfFile struct {
	runs    []*modelRun
	byModel map[string][]*modelRun
	seen    map[modelInPool]int
}

type modelInPool struct {
	model string
	pool  *pooled
}

type modelRun struct {
	model  string
	pools  []*pooled
	places []int // in each pool's candidates
}

func (f *runsOfFile) add(model string, pool *pooled) {
	if f.seen == nil {
		f.seen, f.byModel = map[modelInPool]int{}, map[string][]*modelRun{}
	}
	nth := f.seen[modelInPool{model, pool}]
	f.seen[modelInPool{model, pool}]++
	if nth == len(f.byModel[model]) {
		run := &modelRun{model: model}
		f.runs, f.byModel[model] = append(f.runs, run), append(f.byModel[model], run)
	}
	run := f.byModel[model][nth]
	run.pools, run.places = append(run.pools, pool), append(run.places, len(pool.candidates))
	pool.candidates = append(pool.candidates, "")
}

// name fills in the ids. Files that share no instance get the same id, as the shards of one run should.
func (f *runsOfFile) name() {
	for _, run := range f.runs {
		names := make([]*predictions.Names, len(run.pools))
		for i, pool := range run.pools {
			names[i] = &pool.names
		}
		// Ids are counted as their folders spell them, so that a/b and a__b do not write each other's logs.
		folder := swebench.FileName(run.model)
		id := run.model + strings.TrimPrefix(predictions.NextOfAll(folder, names...), folder)
		for i, pool := range run.pools {
			pool.candidates[run.places[i]] = id
		}
	}
}
