package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// Shard is one of Count parts of a batch. An instance's part depends only on its id and Count.
type Shard struct {
	Index int `json:"index"` // from 0
	Count int `json:"count"`
}

// String is "I/N", or "" for the zero value.
func (s Shard) String() string {
	if s == (Shard{}) {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

func (s Shard) valid() bool { return 0 <= s.Index && s.Index < s.Count }

func (s Shard) holds(instance string) bool { return s.Count == 0 || shardOf(instance, s.Count) == s }

func shardOf(instance string, count int) Shard {
	sum := sha256.Sum256([]byte(instance))
	return Shard{Index: int(binary.BigEndian.Uint64(sum[:]) % uint64(count)), Count: count}
}

// checkFolder stops the jobs of an array from overwriting each other's totals.
func (s Shard) checkFolder(dir string) error {
	if other, err := readShardFile(dir); err == nil && other.Shard.Count == s.Count && other.Shard != s {
		return fmt.Errorf("%s holds shard %s: give each shard its own --out", dir, other.Shard)
	}
	return nil
}

// shardFile is what Merge needs beyond the files of any batch.
type shardFile struct {
	Shard    Shard       `json:"shard"`
	Settings fingerprint `json:"settings"` // what all shards must share
	scope
	Pools    []string                              `json:"pools"`              // the instances of all shards
	Outcomes map[string]map[string]harness.Outcome `json:"outcomes,omitempty"` // by instance and candidate
}

func readShardFile(dir string) (*shardFile, error) {
	path := filepath.Join(dir, shardName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file shardFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if !file.Shard.valid() {
		return nil, fmt.Errorf("%s names no shard", path)
	}
	return &file, nil
}

func (b *batch) writeShard() error {
	if b.Shard == (Shard{}) {
		return nil
	}
	settings, err := b.sharedSettings()
	if err != nil {
		return err
	}
	file := shardFile{Shard: b.Shard, Settings: settings, scope: b.totals.scope, Outcomes: map[string]map[string]harness.Outcome{}}
	for _, pool := range b.input.pools {
		file.Pools = append(file.Pools, pool.id)
	}
	for _, result := range b.totals.results {
		if result.outcomes != nil {
			file.Outcomes[result.row.ID] = result.outcomes
		}
	}
	return writeJSON(filepath.Join(b.Out, shardName), file)
}

// sharedSettings describes input files by their records, so that their paths and formats may differ between machines.
func (b *batch) sharedSettings() (fingerprint, error) {
	settings := b.fingerprint(onPools)
	maps.Copy(settings, fingerprint{
		"winnow's version": version.String(), "the number of shards": strconv.Itoa(b.Shard.Count),
		"--strategy": string(b.Strategy), "--grade": strconv.FormatBool(b.Grade), "--run-id": b.RunID, "--envs": digest(b.envs),
		"--engine": strconv.FormatBool(b.Engine != ""),
	})
	for flag, section := range b.input.sections {
		sum := sha256.New()
		if _, err := io.Copy(sum, b.input.spool.open(section)); err != nil {
			return nil, err
		}
		settings[flag] = fmt.Sprintf("%.8x", sum.Sum(nil))
	}
	return settings, nil
}
