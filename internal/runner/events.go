package runner

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// eventsFile is where the hooks append, one JSON object a line.
const eventsFile = "events.jsonl"

// recordingsFolder is where the shim copies output that something else reads.
const recordingsFolder = "recordings"

// An event is a hook's message. Its kinds are:
//
//	begin, end   a run of Runner; one that never ends was cut
//	foreign      the run is of tests outside the tree
//	seen         Runner's results are on stdout
//	recorded     Runner's results are in the file ID of the recordings
//	declined     Runner ran without instrumenting
//	start        test ID began, and has failed unless an outcome follows
//	unexpected   test ID was expected to fail, and its runner lets it pass
//	an outcome   test ID ended
//	broken       ID could not be collected or set up, because of Error
//	meddled      the file ID has given the runner a plugin
//	replaced     the runner's member ID is not what it was
type event struct {
	Run     int // tells apart the processes that write at once
	Runner  string
	Kind    string
	ID      string
	Folder  string // where ID starts from: "", or a path from the root that ends in a slash
	Source  string // the test's file, if ID may not tell it from another's
	Subtest string
	Once    bool // the test has no other event, so another of its ID is another test
	Error   string
	Title   string // on start; see Report.Titles
}

type runningTest struct {
	run int
	id  string
}

type eventReader struct {
	results  *results
	expected map[string]bool
	declined map[string]bool
	open     map[int]string         // run to runner
	running  map[runningTest]string // to the runner's own name
	repeats  map[runningTest]int
	hooks    string
}

// readEvents adds the hooks' results to r, and returns the runners that they declined.
func readEvents(name string, r *results, expected map[string]bool) map[string]bool {
	file, err := os.Open(name)
	if err != nil {
		r.cut = r.cut || !errors.Is(err, fs.ErrNotExist)
		return nil
	}
	defer file.Close()
	reader := eventReader{
		results: r, expected: expected, declined: map[string]bool{}, open: map[int]string{},
		running: map[runningTest]string{}, repeats: map[runningTest]int{}, hooks: filepath.Dir(name),
	}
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
	for test, name := range reader.running {
		r.addAs(test.id, name, Failed)
	}
	r.cut = r.cut || lines.Err() != nil
	return reader.declined
}

func (r *eventReader) handle(e event) {
	switch e.Kind {
	case "seen":
		r.results.runners[e.Runner] = true
	case "recorded":
		r.results.runners[e.Runner] = true
		r.readRecording(e)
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
		r.running[runningTest{e.Run, r.identify(e)}] = e.ID
		if e.Title != "" && r.results.admit(e.Title) {
			r.results.titles[r.results.stable(e.ID)] = e.Title
		}
	case "unexpected":
		r.results.unexpected[r.results.stable(e.ID)] = r.results.admit(e.ID)
	case "meddled":
		if r.results.admit(e.ID) {
			r.results.meddlers = append(r.results.meddlers, e.ID)
		}
	case "replaced":
		if r.results.admit(e.ID) {
			r.results.replaced = append(r.results.replaced, e.ID)
		}
	case "broken":
		r.results.addBroken(e.Folder+e.ID, e.Error)
	default:
		if o := slices.Index(outcomeNames[:], e.Kind); o > 0 {
			id := r.identify(e)
			r.results.addAs(id, e.ID, Outcome(o))
			delete(r.running, runningTest{e.Run, id})
		}
	}
}

func (r *eventReader) identify(e event) string {
	name := e.Folder + e.ID
	if !e.Once && e.Subtest == "" {
		return r.results.identify(testKey{name, e.Source})
	}
	if e.Subtest != "" {
		name = r.results.identify(testKey{name, e.Source}) + " [" + e.Subtest + "]"
	}
	if !r.results.admit(name) {
		return ""
	}
	test := runningTest{e.Run, steady(r.results.stable(name), r.results.started)}
	r.repeats[test]++
	return numbered(test.id, r.repeats[test])
}

func (r *eventReader) readRecording(e event) {
	reader := r.results.recorded[e.Runner]
	file, err := os.OpenInRoot(filepath.Join(r.hooks, recordingsFolder), e.ID)
	if err != nil {
		r.results.cut = true
		return
	}
	defer file.Close()
	if reader != nil {
		lines := lineWriter{mu: new(sync.Mutex), line: reader.line}
		size, err := io.Copy(&lines, io.LimitReader(file, maxReportBytes))
		lines.flush()
		reader.end()
		r.results.cut = r.results.cut || err != nil || size == maxReportBytes
	}
}
