package runner

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// ErrCannotNarrow is returned by Start when Options.Only cannot be honoured.
var ErrCannotNarrow = errors.New("this command cannot be narrowed to single tests")

// Options describes a command whose results are wanted.
type Options struct {
	Script  string   // the user's command, for `sh -c`
	Env     []string // its whole environment
	Spec    Spec
	Tree    fs.FS  // the sandbox's files, read before and after the command
	Dir     string // the sandbox's root as the command sees it
	Scratch string // a private folder outside the tree, with the same path inside the sandbox
	Fresh   bool   // defeat result caches
	// Only asks for just these tests, or a small superset. Judge such a run by its Tests:
	// a coverage floor, say, makes its exit status meaningless.
	Only []string
}

// A Capture is one run of a command. The caller runs Script with Env, feeds Stdout and Stderr
// the whole streams, and then calls Finish.
type Capture struct {
	Script         string
	Env            []string
	Stdout, Stderr io.Writer

	mu       sync.Mutex // the streams arrive concurrently
	results  *results
	streams  [2]lineWriter
	readers  []lineReader // of stdout
	reports  *reportFiles
	goEvents *goReader
	hooks    string          // the folder of the hooks and their events; "" if none
	expected map[string]bool // the runners that the command visibly invokes
	only     map[string]bool
	summary  bool // some runner printed that it ran tests
}

// A lineReader finds results in a stream.
type lineReader interface {
	line(text string)
	end()
}

// Start prepares a command. Finish must be called to release what it puts in o.Scratch.
func Start(o Options) (*Capture, error) {
	c := &Capture{Script: o.Script, Env: slices.Clone(o.Env), results: newResults(o.Dir)}
	c.streams = [2]lineWriter{{mu: &c.mu, line: c.stdoutLine}, {mu: &c.mu, line: c.noteSummary}}
	c.Stdout, c.Stderr = &c.streams[0], &c.streams[1]

	s := surveyScript(o.Script, o.Tree, o.Dir)
	if len(o.Only) > 0 {
		if o.Spec.format != formatAuto || !s.canNarrow() {
			return nil, ErrCannotNarrow
		}
		c.only = map[string]bool{}
		for _, id := range o.Only {
			c.only[id] = true
		}
	}
	if err := c.instrument(o, s); err != nil {
		c.removeHooks()
		return nil, err
	}
	c.chooseReaders(o, s)
	return c, nil
}

func (c *Capture) chooseReaders(o Options, s survey) {
	switch o.Spec.format {
	case formatNone:
		return
	case formatTAP:
		c.readers = append(c.readers, newTAPReader(c.results))
	case formatGoJSON:
		c.readers = append(c.readers, newGoReader(c.results))
	case formatJUnit:
		c.reports = watchReports(o.Tree, o.Spec.glob)
	case formatAuto:
		c.expected = s.expected
		if s.possible[goTest] {
			c.goEvents = newGoReader(c.results)
			c.readers = append(c.readers, c.goEvents)
		}
		if s.possible[cargo] {
			c.readers = append(c.readers, newCargoReader(c.results))
		}
		if s.possible[maven] {
			c.reports = watchReports(o.Tree, surefireReports)
			c.reports.runner = maven
			c.readers = append(c.readers, mavenReader{c.results})
		}
		return
	}
	c.results.runners[o.Spec.format] = true
}

func (c *Capture) stdoutLine(text string) {
	c.noteSummary(text)
	for _, r := range c.readers {
		r.line(text)
	}
}

var summaryLine = lazy.Regexp(`\b[1-9]\d* (passed|failed)\b|^Ran [1-9]\d* tests? in |Tests run: [1-9]|^(#|ℹ) tests [1-9]|^(ok  |FAIL)\t\S+\t`)

// noteSummary watches for a runner that ran out of the hooks' reach, such as under `python -I`.
// The line is never believed as a result; it only keeps the run from being reported as having no tests.
func (c *Capture) noteSummary(text string) {
	if c.summary || len(c.expected) == 0 {
		return
	}
	// The regular expression is too slow to see every line of an endless stream.
	for _, hint := range [...]string{" passed", " failed", " test", "Tests run", "ok  \t", "FAIL\t"} {
		if strings.Contains(text, hint) {
			c.summary = summaryLine().MatchString(textio.WithoutTerminalCodes(text))
			return
		}
	}
}

// Finish reports on the command, which must have ended.
func (c *Capture) Finish() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.removeHooks()
	for i := range c.streams {
		c.streams[i].flush()
	}
	for _, r := range c.readers {
		r.end()
	}
	if c.reports != nil {
		c.reports.read(c.results)
	}
	if c.hooks != "" {
		declined := readEvents(filepath.Join(c.hooks, eventsFile), c.results, c.expected)
		maps.DeleteFunc(c.expected, func(runner string, _ bool) bool { return declined[runner] })
	}
	if len(c.results.runners) == 0 && !c.summary {
		maps.Copy(c.results.runners, c.expected)
	}
	if c.only != nil {
		// Some runners report the tests that a filter left out as skipped.
		maps.DeleteFunc(c.results.tests, func(id string, o Outcome) bool { return o == Skipped && !c.only[id] })
	}
	report := c.results.report()
	if c.goEvents != nil && c.results.runners[goTest] {
		report.Output = c.goEvents.output.String()
	}
	return report
}

func (c *Capture) removeHooks() {
	if c.hooks != "" {
		_ = os.RemoveAll(c.hooks) // what remains goes with the scratch folder
	}
}
