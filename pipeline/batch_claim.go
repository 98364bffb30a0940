package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/verdict"
)

// claim is the files that a batch or a merge may write or remove, by their names in its folder.
type claim map[string]outputs.Kind

func newClaim(s scope) claim {
	c := claim{verdict.SummaryName: outputs.Summary, picksName: outputs.Picks}
	if s.Grade {
		c[labelsName] = outputs.Labels
	}
	return c
}

func (c claim) addInstance(s scope, instance string, candidates []string) {
	c[verdictsPath(instance)] = outputs.BatchVerdicts
	if !s.Grade {
		return
	}
	c[gradesPath(instance)] = outputs.Grades
	for _, candidate := range candidates {
		c[logPath(s.RunID, candidate, instance, reportName)] = outputs.InstanceReport
		c[logPath(s.RunID, candidate, instance, runLogName)] = outputs.RunLog
		c[modelReportPath(s.RunID, candidate)] = outputs.ModelReport
	}
}

func (c claim) check(dir string, inputs func(name string) []string) error {
	// A candidate's logs may hold anything, so they are known by the run_instance.log beside them.
	for _, name := range slices.Collect(maps.Keys(c)) {
		if path.Base(name) == runLogName && !outputs.RunLog.Holds(filepath.Join(dir, name)) {
			for _, log := range []string{patchName, scriptName, outputName} {
				c[path.Join(path.Dir(name), log)] = outputs.Unmarked
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if err := c[name].Check(filepath.Join(dir, name), inputs(name)...); err != nil {
			return err
		}
	}
	return nil
}

// take refuses a claim that would lose any file, before anything is written. It then removes the old totals, which
// would describe files that are being replaced. inputs names what must be spared in place of a file.
func (f *folder) take(c claim, inputs func(name string) []string) error {
	// Totals that this run will not write go too, but only an earlier run's: users keep labels of their own here.
	if outputs.Shard.Holds(filepath.Join(f.dir, shardName)) {
		c[shardName] = outputs.Shard
	}
	graded, _ := os.ReadDir(filepath.Join(f.dir, gradesFolder))
	if len(graded) > 0 && outputs.Labels.Holds(filepath.Join(f.dir, labelsName)) {
		c[labelsName] = outputs.Labels
	}
	if err := c.check(f.dir, inputs); err != nil {
		return err
	}
	var err error
	for _, name := range []string{verdict.SummaryName, picksName, labelsName, shardName} {
		if _, claimed := c[name]; claimed {
			err = cmp.Or(err, removeFile(filepath.Join(f.dir, name)))
		}
	}
	return err
}

func removeFile(name string) error {
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *batch) takeFolder() error {
	c := newClaim(b.totals.scope)
	if b.Shard != (Shard{}) {
		c[shardName] = outputs.Shard
	}
	for _, pool := range b.pools {
		c.addInstance(b.totals.scope, pool.id, pool.candidates)
		if !b.NoTests {
			continue
		}
		// The instance would refuse too, but only once the totals were gone.
		if earlier, err := (verdict.Instance{Verdicts: verdictsPath(pool.id)}).Read(b.Out); err == nil && isWhole(&earlier.Run) {
			return fmt.Errorf("%s holds tested verdicts, which --no-tests would overwrite; name another --out", b.Out)
		}
	}
	inputs := slices.Concat(b.Instances, b.Predictions, b.Repros, []string{b.Envs})
	return b.totals.take(c, func(string) []string { return inputs })
}

func (r MergeRequest) takeFolder(f *folder, parts []*part) error {
	c := newClaim(parts[0].scope)
	for _, p := range parts {
		for id := range p.rows {
			c.addInstance(p.scope, id, slices.Collect(maps.Keys(p.Outcomes[id])))
		}
	}
	return f.take(c, func(name string) (inputs []string) {
		for _, dir := range r.Shards {
			inputs = append(inputs, filepath.Join(dir, name))
		}
		return inputs
	})
}
