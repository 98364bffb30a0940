package pipeline

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
)

// spool keeps records on disk until their instance's turn, so that memory does not grow with the batch.
type spool struct {
	*os.File
	mu   sync.Mutex
	size int64
}

type spooled struct {
	offset int64
	length int
}

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, ".spool-")
	if err != nil {
		return nil, err
	}
	return &spool{File: file}, os.Remove(file.Name()) // it then vanishes however the process ends
}

// put stores values as lines of JSON.
func (s *spool) put(values ...any) (spooled, error) {
	var lines []byte
	for _, value := range values {
		line, err := json.Marshal(value)
		if err != nil {
			return spooled{}, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return s.putLines(lines)
}

func (s *spool) putLines(lines []byte) (spooled, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := spooled{offset: s.size, length: len(lines)}
	s.size += int64(len(lines))
	_, err := s.WriteAt(lines, at.offset)
	return at, err
}

func (s *spool) open(at spooled) io.Reader {
	return io.NewSectionReader(s, at.offset, int64(at.length))
}

func unspool[T any](s *spool, places ...spooled) ([]T, error) {
	values := make([]T, len(places))
	for i, at := range places {
		data := make([]byte, at.length)
		if _, err := s.ReadAt(data, at.offset); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// batchInput is where in the spool each instance's records are.
type batchInput struct {
	spool      *spool
	ids        []string // of every instance
	byID       map[string]*pooled
	pools      []*pooled // the instances that have predictions
	unknown    []string
	unreadable []string
	sections   map[string]spooled // all the records of a flag's files
}

type pooled struct {
	id                  string
	instance            spooled
	predictions, repros []spooled
	candidates          []string // the id of each prediction
	names               predictions.Names
}

func readBatchInput(request *BatchRequest, spool *spool) (*batchInput, error) {
	in := &batchInput{spool: spool, byID: map[string]*pooled{}, sections: map[string]spooled{}}
	return in, in.read(request)
}

func (in *batchInput) read(request *BatchRequest) error {
	var start int64
	endSection := func(flag string) {
		in.sections[flag], start = spooled{offset: start, length: int(in.spool.size - start)}, in.spool.size
	}
	files := map[string]bool{}
	for _, path := range request.InstanceFiles {
		if err := in.readInstances(path, request.Grade, files); err != nil {
			return err
		}
	}
	endSection("--instances")
	unknown := map[string]bool{}
	for _, path := range request.Predictions {
		if err := in.readPredictions(path, unknown); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	endSection("--predictions")
	in.unknown = slices.Sorted(maps.Keys(unknown))
	for _, path := range request.Repros {
		if err := in.readRepros(path); err != nil {
			return err
		}
	}
	endSection("--repro")
	for _, id := range in.ids {
		if pool := in.byID[id]; len(pool.predictions) > 0 {
			in.pools = append(in.pools, pool)
		}
	}
	if len(in.pools) == 0 {
		return fmt.Errorf("%w: no prediction names an instance of %s",
			candidates.ErrNoCandidates, strings.Join(request.InstanceFiles, ", "))
	}
	return nil
}

// readInstances adds to files the name that each instance's results get.
func (in *batchInput) readInstances(path string, grade bool, files map[string]bool) error {
	for instance, err := range swebench.ReadInstances(path) {
		if err != nil {
			return err
		}
		name := swebench.FileName(instance.ID)
		if files[name] {
			return fmt.Errorf("%s: the instance %s is given twice", path, instance.ID)
		}
		if !grade {
			instance.Answers = swebench.Answers{}
		}
		pool := &pooled{id: instance.ID}
		if pool.instance, err = in.spool.put(instance); err != nil {
			return err
		}
		files[name], in.byID[instance.ID], in.ids = true, pool, append(in.ids, instance.ID)
	}
	return nil
}

func (in *batchInput) readPredictions(path string, unknown map[string]bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var fault error
	readable := false
	for p, err := range predictions.Read(file) {
		if err != nil {
			return err
		}
		record := prediction{Instance: p.Instance, Model: p.Model, Patch: p.Patch}
		if readable = readable || p.Err == nil; p.Err != nil {
			record.Fault, fault = p.Err.Error(), p.Err
		}
		switch pool := in.byID[p.Instance]; {
		case pool != nil:
			at, err := in.spool.put(record)
			if err != nil {
				return err
			}
			pool.predictions = append(pool.predictions, at)
			pool.candidates = append(pool.candidates, pool.names.Next(p.Model))
		case p.Instance != "":
			unknown[p.Instance] = true
		case p.Err != nil:
			in.unreadable = append(in.unreadable, path+": "+record.Fault)
		default:
			in.unreadable = append(in.unreadable, fmt.Sprintf("%s: a prediction of %s has no instance_id", path, p.Model))
		}
	}
	if !readable && fault != nil {
		return fmt.Errorf("no record is a prediction: %w", fault)
	}
	return nil
}

func (in *batchInput) readRepros(path string) error {
	used := 0
	for repro, err := range swebench.ReadRepros(path) {
		if err != nil {
			return err
		}
		used++
		if pool := in.byID[repro.Instance]; pool != nil {
			at, err := in.spool.put(repro)
			if err != nil {
				return err
			}
			pool.repros = append(pool.repros, at)
		}
	}
	if used == 0 {
		return fmt.Errorf(`%s holds no reproduction: a record needs "test_patch" or "script"`, path)
	}
	return nil
}
