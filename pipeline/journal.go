package pipeline

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/verdict"
)

// journal is the verdict file while it grows. At any moment it can be resumed.
type journal struct {
	path    string
	file    *os.File
	earlier *verdict.File // what is being resumed
	results map[candidates.ExecutionKey]*result
}

// inputs are the files that Output must spare. Content alone would not tell, since an input may be empty.
func (r *run) inputs() []string {
	inputs := slices.Clone(r.Inputs)
	for _, entry := range r.Candidates {
		inputs = append(inputs, entry.File())
	}
	output, _ := filepath.EvalSymlinks(r.Output) // if any of these fails, the base has no such name
	output, _ = filepath.Abs(output)
	folder, _ := filepath.EvalSymlinks(filepath.Dir(output))
	name, _ := filepath.Rel(r.repo.Root, filepath.Join(folder, filepath.Base(output)))
	if _, err := r.base.Lstat(name); err == nil && !outputs.Verdicts.Holds(output) {
		inputs = append(inputs, output)
	}
	return slices.Compact(inputs)
}

func openJournal(path string, resume bool, inputs []string) (*journal, error) {
	j := &journal{path: path, results: map[candidates.ExecutionKey]*result{}}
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
	if j.usableBaseline() != nil {
		for _, v := range j.earlier.Candidates {
			if v.ExecutedAs == v.ID {
				j.results[candidates.ExecutionKey(v.ExecutionGroup)] = resultOf(v)
			}
		}
	}
	return j, nil
}

// usableBaseline is the resumed run's record, if it measured the base in full.
func (j *journal) usableBaseline() *verdict.Run {
	if j.earlier == nil {
		return nil
	}
	run := &j.earlier.Run
	unmeasured := slices.ContainsFunc(run.Reproductions, func(r verdict.Reproduction) bool { return r.Verdict == verdict.ReproNotEvaluated })
	if run.Baseline != verdict.BaselineOK || run.BaselineRun == nil || unmeasured {
		return nil
	}
	return run
}

// settingTimeout may differ on resuming: only the verdicts that timed out depend on it.
const settingTimeout = "--timeout"

// describe records the commands, and everything else that a verdict depends on.
func (r *run) describe() {
	reproductions, variables := sha256.New(), sha256.New()
	for _, p := range r.repros {
		fmt.Fprintf(reproductions, "%q %q %t\n", p.record.Name, p.command, p.markers)
		for _, f := range p.supplied {
			fmt.Fprintf(reproductions, "%q %o %t %x\n", f.Path, f.Mode, f.Remove, sha256.Sum256(f.Content))
		}
	}
	for _, name := range slices.Sorted(slices.Values(r.PassEnv)) {
		fmt.Fprintf(variables, "%s=%q\n", name, os.Getenv(name))
	}
	fmt.Fprint(variables, strings.Join(r.variables, "\n"))
	r.file.Run.TestCmd = r.suite.command
	r.file.Run.Settings = map[string]string{
		"base":                 r.file.Run.Base,
		"--test-cmd":           r.suite.command,
		"--setup-cmd":          r.SetupCommand,
		"set of reproductions": fmt.Sprintf("%.8x", reproductions.Sum(nil)),
		"--pass-env":           fmt.Sprintf("%.4x", variables.Sum(nil)),
		"--lint-fail-on":       fmt.Sprint(r.LintFailOn),
		"--report":             r.spec.String(),
		"--carry":              strings.Join(r.Carry, " "),
		"--share":              strings.Join(r.Share, " "),
		"--isolate-net":        strconv.FormatBool(r.IsolateNet),
		"--memory":             strconv.FormatInt(r.Memory, 10),
		"--retries":            strconv.Itoa(r.Retries),
		"--repeat-baseline":    strconv.Itoa(r.RepeatBaseline),
		settingTimeout:         r.Timeout.String(),
	}
}

// checkResumable refuses a file of another job. A batch instead starts the instance over, unless that trades tested verdicts for none.
func (r *run) checkResumable() error {
	if r.NoTests && r.journal.usableBaseline() != nil {
		return fmt.Errorf("%s holds tested verdicts, which --no-tests would overwrite", r.Output)
	}
	err := r.journal.checkSettings(r.file.Run.Settings)
	if err != nil && r.inBatch {
		r.journal.earlier, r.journal.results, err = nil, nil, nil
	}
	return err
}

func (j *journal) checkSettings(settings map[string]string) error {
	if j.earlier == nil {
		return nil
	}
	if j.earlier.Run.Settings == nil {
		return fmt.Errorf("cannot resume %s: winnow did not write it", j.path)
	}
	// Without a usable baseline nothing is taken over, but other commands still mean that this is another job's file.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(settings))) {
		if before, recorded := j.earlier.Run.Settings[name]; recorded && before != settings[name] && name != settingTimeout {
			return fmt.Errorf("cannot resume %s: it was made with another %s (%q, now %q); use another file, or leave out --resume to overwrite it",
				j.path, name, before, settings[name])
		}
	}
	return nil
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
	if j != nil && j.file != nil {
		_ = j.file.Close() // each write was checked
	}
}
