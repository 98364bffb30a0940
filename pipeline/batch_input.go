package pipeline

import (
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dataset/envs"
	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// batchInput is where in the spool each instance's records are.
type batchInput struct {
	spool      *spool
	ids        []string           // of every instance
	byID       map[string]*pooled // nil for an instance that --instance-ids leaves out
	subjects   []envs.Subject     // of all instances, those left out too
	pools      []*pooled          // the instances that have predictions
	unknown    []string
	unreadable []string
	sections   map[string]spooled // all the records of a flag's files
}

type pooled struct {
	id                  string
	instance, reference spooled
	predictions, repros []spooled
	candidates          []string // the id of each prediction
	names               predictions.Names
}

// gold is the value of --predictions that stands for the reference patches, and their model's name.
const gold = "gold"

func newBatchInput(spool *spool) *batchInput {
	return &batchInput{spool: spool, byID: map[string]*pooled{}, sections: map[string]spooled{}}
}

func readBatchInput(request *BatchRequest, spool *spool) (*batchInput, error) {
	in := newBatchInput(spool)
	if err := in.read(request); err != nil {
		return nil, err
	}
	if len(in.pools) == 0 {
		return nil, fmt.Errorf("%w: no prediction names an instance of %s",
			candidates.ErrNoCandidates, render.Some(request.Instances, 5))
	}
	return in, nil
}

// read replaces each folder among the request's inputs with its files.
func (in *batchInput) read(request *BatchRequest) (err error) {
	var start int64
	endSection := func(flag string) {
		in.sections[flag], start = spooled{offset: start, length: int(in.spool.size - start)}, in.spool.size
	}
	if request.Instances, err = expand(request.Instances, swebench.Files); err != nil {
		return err
	}
	request.Predictions, err = expand(request.Predictions, func(path string) ([]string, error) {
		if path == gold {
			return []string{gold}, nil
		}
		return predictions.Files(path, request.Out)
	})
	if err != nil {
		return err
	}
	if err := in.readInstances(request); err != nil {
		return err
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
	return nil
}

// expand lists the files that paths stand for. A folder adds none that is named by itself or was found before.
func expand(paths []string, filesOf func(path string) ([]string, error)) (all []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		place, _ := filepath.Abs(path)
		seen[place] = true
	}
	for _, path := range paths {
		files, err := filesOf(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, file := range files {
			if place, _ := filepath.Abs(file); file == path || !seen[place] {
				seen[place], all = true, append(all, file)
			}
		}
	}
	return all, nil
}

// eachInstance reads the instances of several files. No two may share the name that their results get.
func eachInstance(files []string, visit func(swebench.Instance) error) error {
	source := map[string]string{}
	for _, path := range files {
		for instance, err := range swebench.ReadInstances(path) {
			if err != nil {
				return err
			}
			name := swebench.FileName(instance.ID)
			if first, taken := source[name]; taken {
				return fmt.Errorf("%s: the instance %s is given twice, first in %s", path, instance.ID, first)
			}
			source[name] = path
			if err := visit(instance); err != nil {
				return err
			}
		}
	}
	if len(source) == 0 {
		return fmt.Errorf("%s holds no instance", render.Some(files, 5))
	}
	return nil
}

func (in *batchInput) readInstances(request *BatchRequest) error {
	missing := map[string]bool{}
	for _, id := range request.InstanceIDs {
		missing[id] = true
	}
	err := eachInstance(request.Instances, func(instance swebench.Instance) (err error) {
		in.subjects = append(in.subjects, envs.Subject{Repo: instance.Repo, Version: string(instance.Version), Instance: instance.ID})
		if len(request.InstanceIDs) > 0 && !missing[instance.ID] {
			in.byID[instance.ID] = nil
			return nil
		}
		delete(missing, instance.ID)
		pool := &pooled{id: instance.ID}
		in.byID[instance.ID], in.ids = pool, append(in.ids, instance.ID)
		if instance.Reference != "" && slices.Contains(request.Predictions, gold) {
			pool.reference, err = in.spool.put(instance.Reference)
		}
		if !request.Grade {
			instance.Answers = swebench.Answers{}
		}
		if err == nil {
			pool.instance, err = in.spool.put(instance)
		}
		return err
	})
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("--instance-ids names what --instances lacks: %s", render.Some(slices.Sorted(maps.Keys(missing)), 5))
	}
	return err
}

// references gives each instance's reference patch as a prediction.
func (in *batchInput) references(yield func(predictions.Prediction, error) bool) {
	for _, id := range in.ids {
		p := predictions.Prediction{Instance: id, Model: gold}
		patch, err := unspool[string](in.spool, in.byID[id].reference)
		if in.byID[id].reference.length == 0 {
			err = fmt.Errorf("the instance %s has no reference patch that fixes its bug", id)
		} else if err == nil {
			p.Patch = patch[0]
		}
		if !yield(p, err) {
			return
		}
	}
}

func (in *batchInput) readPredictions(path string, unknown map[string]bool) error {
	source := iter.Seq2[predictions.Prediction, error](in.references)
	if path != gold {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		source = predictions.Read(file)
	}
	var fault error
	var runs runsOfFile
	readable := false
	for p, err := range source {
		if err != nil {
			return err
		}
		record := prediction{Instance: p.Instance, Model: p.Model, Patch: p.Patch}
		if p.Unnamed { // its line would make each instance's patch a model of its own
			record.Model = "unnamed"
		}
		if readable = readable || p.Err == nil; p.Err != nil {
			record.Fault, fault = p.Err.Error(), p.Err
		}
		switch pool, known := in.byID[p.Instance]; {
		case pool != nil:
			at, err := in.spool.put(record)
			if err != nil {
				return err
			}
			pool.predictions = append(pool.predictions, at)
			runs.add(record.Model, pool)
		case known:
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
	runs.name()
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
