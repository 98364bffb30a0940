package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// ErrConflict marks shards that cannot be parts of one batch.
var ErrConflict = errors.New("the shards conflict")

// MergeRequest joins the folders of a batch's shards.
type MergeRequest struct {
	Shards   []string
	Out      string
	Progress func(Progress) // is warned of folders that are left out, and of missing shards
}

// Merge writes the folder that one Batch of all the instances would have written. The
// instances of a missing shard are listed as failed. With ErrConflict nothing is written.
func Merge(ctx context.Context, request MergeRequest) (*verdict.Summary, error) {
	if request.Out == "" {
		return nil, errors.New("--out must name a folder")
	}
	parts, err := request.readParts()
	if err != nil {
		return nil, err
	}
	if conflicts := findConflicts(parts); len(conflicts) > 0 {
		return nil, fmt.Errorf("%w:\n  %s", ErrConflict, strings.Join(conflicts, "\n  "))
	}
	folder, err := openFolder(ctx, request.Out, request.Progress)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	summary, byShard := *parts[0].summary, map[Shard]*part{}
	for _, p := range slices.Backward(parts) {
		if err := p.spoolLines(folder.spool); err != nil {
			return nil, err
		}
		byShard[p.Shard], summary.Shard, summary.Duration = p, "", max(summary.Duration, p.summary.Duration)
	}
	if err := request.takeFolder(folder, parts); err != nil {
		return nil, err
	}
	merged, missing := &totals{folder: folder, scope: parts[0].scope}, map[int]int{}
	for _, id := range parts[0].Pools {
		shard := shardOf(id, parts[0].Shard.Count)
		result := failedResult(id, fmt.Errorf("its shard, %s, is missing", shard))
		if p := byShard[shard]; p == nil {
			missing[shard.Index]++
		} else if result, err = p.copyInstance(id, request.Out); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		merged.results = append(merged.results, result)
	}
	for _, index := range slices.Sorted(maps.Keys(missing)) {
		request.warn("shard %s is missing, with %s", Shard{index, parts[0].Shard.Count}, render.Count(missing[index], "instance"))
	}
	return merged.write(summary)
}

func (r MergeRequest) warn(format string, args ...any) {
	if r.Progress != nil {
		r.Progress(Progress{Message: fmt.Sprintf(format, args...), Warning: true})
	}
}

// readParts leaves out the folder of a job that died or never started: what it lacks then shows as missing.
func (r MergeRequest) readParts() (parts []*part, err error) {
	if err := outputs.Spare(r.Out, r.Shards...); err != nil {
		return nil, fmt.Errorf("--out is also to be merged: %w", err)
	}
	for _, dir := range r.Shards {
		p, err := readPart(dir)
		if errors.Is(err, errUnfinished) {
			r.warn("%v, and was left out", err)
			continue
		} else if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	if len(parts) == 0 {
		return nil, errors.New("there is no finished shard to merge")
	}
	return parts, nil
}

func findConflicts(parts []*part) (conflicts []string) {
	first, seen := parts[0], map[Shard]*part{}
	for _, p := range parts {
		before := len(conflicts)
		for _, name := range first.Settings.differences(p.Settings) {
			conflicts = append(conflicts, fmt.Sprintf("%s and %s differ in %s (%s, %s)", first.dir, p.dir, name, first.Settings[name], p.Settings[name]))
		}
		twin := cmp.Or(seen[p.Shard], p)
		seen[p.Shard] = twin
		if differing := twin.differences(p); len(differing) > 0 && len(conflicts) == before {
			conflicts = append(conflicts, fmt.Sprintf("%s and %s are both shard %s, with different results for %s", twin.dir, p.dir, p.Shard, render.Some(differing, 10)))
		}
	}
	return conflicts
}

func failedResult(instance string, cause error) instanceResult {
	return instanceResult{row: verdict.Instance{ID: instance, Tier: verdict.TierNone, Error: cause.Error()}}
}

// copyInstance brings an instance's files to out. One that was damaged on its way here fails alone.
func (p *part) copyInstance(id, out string) (instanceResult, error) {
	result, names, err := p.checkInstance(id)
	if err != nil {
		return failedResult(id, fmt.Errorf("%s is damaged: %w", p.dir, err)), nil
	}
	for candidate := range result.outcomes {
		for _, name := range logNames {
			err = cmp.Or(err, removeFile(filepath.Join(out, logPath(p.RunID, candidate, id, name))))
		}
	}
	for _, name := range names {
		err = cmp.Or(err, copyFile(filepath.Join(p.dir, name), filepath.Join(out, name)))
	}
	return result, err
}

func copyFile(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeFile(to, file)
}
