package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// The entries of a batch's folder.
const (
	picksName      = "all_preds.jsonl"
	labelsName     = "labels.jsonl"
	shardName      = "shard.json"
	verdictsFolder = "verdicts"
	gradesFolder   = "grades"
)

func verdictsPath(instance string) string {
	return path.Join(verdictsFolder, swebench.FileName(instance)+".jsonl")
}

func gradesPath(instance string) string {
	return path.Join(gradesFolder, swebench.FileName(instance)+".json")
}

// The files of a candidate's folder, by the harness's names.
const (
	runLogName = "run_instance.log"
	patchName  = "patch.diff"
	scriptName = "eval.sh"
	outputName = "test_output.txt"
	reportName = "report.json"
)

// logNames begins with the one that marks the folder as winnow's.
var logNames = []string{runLogName, patchName, scriptName, outputName, reportName}

func logPath(runID, candidate, instance, name string) string {
	return path.Join("logs", "run_evaluation", swebench.FileName(runID), swebench.FileName(candidate), swebench.FileName(instance), name)
}

func modelReportPath(runID, candidate string) string {
	return swebench.FileName(candidate + "." + runID + ".json")
}

// folder is a batch's folder, held for writing.
type folder struct {
	dir   string
	lock  *flock.Flock
	spool *spool
}

// openFolder waits for any other batch or merge that is writing the folder.
func openFolder(ctx context.Context, dir string, progress func(Progress)) (*folder, error) {
	if err := os.MkdirAll(filepath.Join(dir, verdictsFolder), 0o777); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, ".lock"))}
	held, err := f.lock.TryLock()
	if err == nil && !held {
		if progress != nil {
			progress(Progress{Message: "waiting for another batch that is writing " + dir, Warning: true})
		}
		_, err = f.lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	if f.spool, err = newSpool(dir); err != nil {
		_ = f.lock.Close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() {
	_ = f.spool.Close() // it has no name, so nothing can be lost
	_ = f.lock.Close()
}

// scope is what the totals say of the whole batch, however much of it ran.
type scope struct {
	RunID     string   `json:"run_id"`
	Grade     bool     `json:"grade"`
	Instances []string `json:"instances"` // with or without predictions
}

// instanceResult is one instance's share of the totals.
type instanceResult struct {
	row          verdict.Instance
	pick, labels spooled                    // its lines of all_preds.jsonl and labels.jsonl
	outcomes     map[string]harness.Outcome // by candidate
}

// totals are the files that cover all of a folder's instances.
type totals struct {
	*folder
	scope
	results []instanceResult
}

// write completes the summary and writes it last, since it marks the batch as finished.
func (t *totals) write(summary verdict.Summary) (*verdict.Summary, error) {
	summary.FormatVersion, summary.Instances = verdict.FormatVersion, []verdict.Instance{}
	var picks, labels []io.Reader
	reports := map[string]*harness.Totals{}
	for _, result := range t.results {
		summary.Instances = append(summary.Instances, result.row)
		picks, labels = append(picks, t.spool.open(result.pick)), append(labels, t.spool.open(result.labels))
		for candidate, outcome := range result.outcomes {
			reports[candidate] = cmp.Or(reports[candidate], &harness.Totals{})
			reports[candidate].Add(result.row.ID, outcome)
		}
	}
	err := writeFile(filepath.Join(t.dir, picksName), io.MultiReader(picks...))
	if t.Grade {
		err = cmp.Or(err, writeFile(filepath.Join(t.dir, labelsName), io.MultiReader(labels...)))
	}
	for candidate, report := range reports {
		name := modelReportPath(t.RunID, candidate)
		err = cmp.Or(err, writeJSON(filepath.Join(t.dir, name), report.Document(t.Instances)))
	}
	if err != nil {
		return nil, err
	}
	return &summary, writeJSON(filepath.Join(t.dir, verdict.SummaryName), summary)
}

func writeFile(path string, content io.Reader) error {
	return atomicfile.Create(path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

func writeJSON(path string, value any) error {
	return atomicfile.Create(path, func(w io.Writer) error { return textio.WriteJSON(w, value) })
}
