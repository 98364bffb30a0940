package runner

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// eventsFile is where the hooks append, one JSON object a line.
const eventsFile = "events.jsonl"

// An event is a hook's message. Its kinds are:
//
//	begin, end   a run of Runner; one that never ends was cut
//	foreign      the run is of tests outside the tree
//	seen         Runner's results are on stdout
//	declined     Runner ran without instrumenting
//	start        test ID began, and has failed unless an outcome follows
//	an outcome   test ID ended
//	broken       ID could not be collected or set up
type event struct {
	Run    int // tells apart the processes that write at once
	Runner string
	Kind   string
	ID     string
}

type runningTest struct {
	run int
	id  string
}

type eventReader struct {
	results  *results
	expected map[string]bool
	declined map[string]bool
	open     map[int]string // run to runner
	running  map[runningTest]bool
}

// readEvents adds the hooks' results to r, and returns the runners that they declined.
func readEvents(name string, r *results, expected map[string]bool) map[string]bool {
	file, err := os.Open(name)
	if err != nil {
		r.cut = r.cut || !errors.Is(err, fs.ErrNotExist)
		return nil
	}
	defer file.Close()
	reader := eventReader{r, expected, map[string]bool{}, map[int]string{}, map[runningTest]bool{}}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 16*maxLine)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			r.cut = true
			continue
		}
		reader.handle(e)
	}
	for _, runner := range reader.open {
		r.runners[runner], r.cut = true, true
	}
	for test := range reader.running {
		r.add(test.id, Failed)
	}
	r.cut = r.cut || lines.Err() != nil
	return reader.declined
}

func (r *eventReader) handle(e event) {
	switch e.Kind {
	case "seen":
		r.results.runners[e.Runner] = true
	case "declined":
		r.declined[e.Runner] = true
	case "begin":
		r.results.cut = r.results.cut || r.open[e.Run] != ""
		r.open[e.Run] = e.Runner
	}
	runner := r.open[e.Run]
	if runner == "" {
		return
	}
	switch e.Kind {
	case "end":
		r.results.runners[runner] = true
		delete(r.open, e.Run)
	case "foreign":
		// A script that runs a runner on files of its own making is testing that runner.
		if !r.expected[runner] {
			delete(r.open, e.Run)
		}
	case "start":
		r.running[runningTest{e.Run, e.ID}] = true
	case "broken":
		r.results.addBroken(e.ID)
	default:
		if o := slices.Index(outcomeNames[:], e.Kind); o > 0 {
			r.results.add(e.ID, Outcome(o))
			delete(r.running, runningTest{e.Run, e.ID})
		}
	}
}
