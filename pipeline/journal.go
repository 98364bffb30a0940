package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/verdict"
)

// journal is the verdict file while it grows. At any moment it can be resumed.
type journal struct {
	path     string
	file     *os.File
	earlier  *verdict.File                                 // what is being resumed
	verdicts map[candidates.ExecutionKey]verdict.Candidate // those of it that were tested
}

// inputs are the files that Output must spare. Content alone would not tell, since an input may be empty.
func (p Pool) inputs(s *subject) []string {
	inputs := slices.Clone(p.Inputs)
	for _, entry := range p.Candidates {
		inputs = append(inputs, entry.File())
	}
	output, _ := filepath.Abs(p.Output) // if either fails, the base has no such name
	name, _ := filepath.Rel(s.repo.Root, cachedir.Resolve(output))
	if s.has(name) && !outputs.Verdicts.Holds(output) {
		inputs = append(inputs, output)
	}
	return slices.Compact(inputs)
}

func openJournal(path string, resume bool, inputs []string) (*journal, error) {
	j := &journal{path: path, verdicts: map[candidates.ExecutionKey]verdict.Candidate{}}
	if path == "" {
		return j, nil
	}
	if err := outputs.Verdicts.Check(path, inputs...); err != nil {
		return nil, err
	}
	if err := atomicfile.Check(path); err != nil || !resume {
		return j, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if j.earlier, err = verdict.ReadPartial(file); errors.Is(err, verdict.ErrIncomplete) {
		return j, nil // not even its first record was written
	} else if err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w", path, err)
	}
	for _, v := range j.earlier.Candidates {
		if v.ExecutedAs == v.ID {
			j.verdicts[candidates.ExecutionKey(v.ExecutionGroup)] = v
		}
	}
	return j, nil
}

// usableBaseline is the resumed run's record, if it measured the base in full.
func (j *journal) usableBaseline() *verdict.Run {
	if j.earlier == nil || !isWhole(&j.earlier.Run) {
		return nil
	}
	return &j.earlier.Run
}

// start replaces the file with the run record and the verdicts that are already known.
func (j *journal) start(f *verdict.File) (err error) {
	if j.path == "" || atomicfile.IsStream(j.path) || len(f.Candidates) == f.Run.Candidates {
		return nil
	}
	j.file, err = atomicfile.Start(j.path, f.Write)
	return err
}

// add appends the verdicts of one change in a single write.
func (j *journal) add(verdicts []verdict.Candidate, members []int) error {
	if j.file == nil {
		return nil
	}
	var lines bytes.Buffer
	for _, index := range members {
		if err := verdicts[index].Write(&lines); err != nil {
			return err
		}
	}
	_, err := j.file.Write(lines.Bytes())
	return err
}

// finish replaces the file with its final form: in index order, and closed.
func (j *journal) finish(f *verdict.File) error {
	if j.path == "" {
		return nil
	}
	return outputs.Verdicts.Write(j.path, f.Write)
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close() // each write was checked
	}
}
