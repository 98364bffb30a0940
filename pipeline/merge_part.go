package pipeline

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

var errUnfinished = errors.New("is not a finished batch")

// part is the folder of one finished shard.
type part struct {
	*shardFile
	dir           string
	summary       *verdict.Summary
	rows          map[string]verdict.Instance
	picks, labels map[string]spooled // by instance
}

func readPart(dir string) (p *part, err error) {
	p = &part{dir: dir, rows: map[string]verdict.Instance{}}
	if p.summary, err = verdict.ReadSummary(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w", dir, errUnfinished)
	} else if err != nil {
		return nil, err
	} else if p.summary.Shard == "" {
		return nil, fmt.Errorf("%s is a whole batch, not one that was run with --shard", dir)
	}
	for _, row := range p.summary.Instances {
		p.rows[row.ID] = row
	}
	p.shardFile, err = readShardFile(dir)
	return p, err
}

// differences lists the instances whose results are not those of another run of the same shard.
func (p *part) differences(other *part) (instances []string) {
	for _, ours := range p.summary.Instances {
		theirs := other.rows[ours.ID]
		theirs.Duration, theirs.Warnings = ours.Duration, ours.Warnings
		if !reflect.DeepEqual(ours, theirs) || !reflect.DeepEqual(p.Outcomes[ours.ID], other.Outcomes[ours.ID]) {
			instances = append(instances, ours.ID)
		}
	}
	return instances
}

func (p *part) spoolLines(s *spool) (err error) {
	if p.picks, err = spoolByInstance(s, filepath.Join(p.dir, picksName)); err == nil && p.Grade {
		p.labels, err = spoolByInstance(s, filepath.Join(p.dir, labelsName))
	}
	return err
}

// spoolByInstance reads a file in which each instance's lines are together.
func spoolByInstance(s *spool, path string) (map[string]spooled, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	places, in := map[string]spooled{}, bufio.NewReader(file)
	for number := 1; ; number++ {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return places, nil
		}
		var record struct {
			Instance string `json:"instance_id"`
		}
		if err == nil {
			err = json.Unmarshal(line, &record)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is cut off or changed at line %d: %w", path, number, err)
		}
		at, err := s.putLines(line)
		if err != nil {
			return nil, err
		}
		if earlier, found := places[record.Instance]; found {
			if earlier.offset+int64(earlier.length) != at.offset {
				return nil, fmt.Errorf("%s is out of order at line %d", path, number)
			}
			at = spooled{offset: earlier.offset, length: earlier.length + at.length}
		}
		places[record.Instance] = at
	}
}

// checkInstance returns an instance's result and the names of its files, provided that all of it is there.
func (p *part) checkInstance(id string) (result instanceResult, names []string, err error) {
	row, listed := p.rows[id]
	result = instanceResult{row: row, pick: p.picks[id], labels: p.labels[id], outcomes: p.Outcomes[id]}
	switch {
	case !listed:
		return result, nil, fmt.Errorf("%s lacks the instance", verdict.SummaryName)
	case row.Verdicts == "":
		return result, nil, nil
	case result.pick.length == 0:
		return result, nil, fmt.Errorf("%s lacks the instance", picksName)
	case row.Grading != nil && row.Grading.Error == "" && result.labels.length == 0:
		return result, nil, fmt.Errorf("%s lacks the instance", labelsName)
	}
	if _, err := row.Read(p.dir); err != nil {
		return result, nil, err
	}
	if names = []string{verdictsPath(id)}; p.Grade {
		names = append(names, gradesPath(id))
	}
	for candidate, outcome := range result.outcomes {
		for _, log := range logNames {
			name := logPath(p.RunID, candidate, id, log)
			if _, err := os.Stat(filepath.Join(p.dir, name)); err == nil || log == reportName && outcome.Result != nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(p.dir, name)); err != nil {
			return result, nil, err
		}
	}
	return result, names, nil
}
