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
	Written fs.FS  // where the command's reports will be, if not in Tree; see Capture.Reports
	Dir     string // the sandbox's root as the command sees it
	Scratch string // a private folder outside the tree, with the same path inside the sandbox
	// Listen has Python and Node load the hooks that lie beside the file named by $WINNOW_REACH, whatever Spec says.
	Listen bool
	Fresh  bool // defeat result caches
	// Lenient keeps an expected failure that passes from failing its runner, and so from stopping what follows.
	Lenient bool
	// Wary has Python's runners say what was put into them; see Report.Meddlers and Replaced.
	Wary bool
	// Overhear is for a command whose output must stay as it is. Only Python's runners are then heard.
	Overhear bool
	// Only asks for just these tests, or a small superset. Judge such a run by its Tests:
	// a coverage floor, say, makes its exit status meaningless.
	Only []string
	// Selected says that the tests in Only which do not show up will be looked for in a whole run, so narrowing may be bolder.
	Selected bool
	// ForkBefore asks for a Server in place of a run. It holds the files that may differ between the runs that are forked.
	ForkBefore []string
}

// A Capture is one run of a command. The caller runs Script with Env, feeds Stdout and Stderr
// the whole streams, and then calls Finish.
type Capture struct {
	Script         string
	Env            []string
	Stdout, Stderr io.Writer

	mu          sync.Mutex // the streams arrive concurrently
	setup       *Setup
	streams     [2]lineWriter
	summarisers []summariser
	summary     bool // some runner printed that it ran tests
}

// A lineReader finds results in a stream.
type lineReader interface {
	line(text string)
	end()
}

// Start prepares a command. Finish must be called to release what it puts in o.Scratch.
func Start(o Options) (*Capture, error) {
	s := &Setup{Options: o, survey: surveyScript(o.Script, o.Tree, o.Dir), results: newResults(o.Dir)}
	canNarrow := o.Spec.format == formatAuto && len(s.possible) > 0 && len(able[rerunner](s.possible)) == len(s.possible)
	if len(o.Only) > 0 && !canNarrow {
		return nil, ErrCannotNarrow
	}
	if len(o.ForkBefore) > 0 && !canNarrow {
		return nil, ErrCannotFork
	}
	if err := s.instrument(); err != nil {
		_ = os.RemoveAll(s.hooks) // what remains goes with the scratch folder
		return nil, err
	}
	switch o.Spec.format {
	case formatTAP:
		s.readers = append(s.readers, newTAPReader(s.results))
	case formatGoJSON:
		s.readers = append(s.readers, newGoReader(s.results))
	case formatJUnit:
		s.readReports(formatJUnit, o.Spec.glob)
	}
	if o.Spec.format != formatAuto {
		clear(s.expected)
		if o.Spec.format != formatNone {
			s.results.runners[o.Spec.format] = true
		}
	}
	c := &Capture{Script: s.Script, Env: slices.Clone(o.Env), setup: s, summarisers: able[summariser](s.possible)}
	c.streams = [2]lineWriter{{mu: &c.mu, line: c.stdoutLine}, {mu: &c.mu, line: c.noteSummary}}
	c.Stdout, c.Stderr = &c.streams[0], &c.streams[1]
	return c, nil
}

// Events is the file that runners write from their start to their end, or "".
func (c *Capture) Events() string {
	if c.setup.hooks == "" {
		return ""
	}
	return filepath.Join(c.setup.hooks, eventsFile)
}

// Reports are the globs of the files that Finish will read.
func (c *Capture) Reports() (globs []string) {
	for _, r := range c.setup.readers {
		if files, ok := r.(*reportFiles); ok {
			globs = append(globs, files.glob)
		}
	}
	return globs
}

func (c *Capture) stdoutLine(text string) {
	c.noteSummary(text)
	for _, r := range c.setup.readers {
		r.line(text)
	}
}

var summaryLine = lazy.Regexp(`\b[1-9]\d* (passed|failed)\b`)

// noteSummary watches for a runner that ran out of the hooks' reach, such as under `python -I`.
// The line is never believed as a result; it only keeps the run from being reported as having no tests.
func (c *Capture) noteSummary(text string) {
	if c.summary || len(c.setup.expected) == 0 {
		return
	}
	text = textio.WithoutTerminalCodes(text)
	// The regular expression is too slow to see every line of an endless stream.
	counts := strings.Contains(text, " passed") || strings.Contains(text, " failed")
	c.summary = counts && summaryLine().MatchString(text) ||
		slices.ContainsFunc(c.summarisers, func(r summariser) bool { return r.IsSummary(text) })
}

// Finish reports on the command, which must have ended.
func (c *Capture) Finish() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.setup
	defer os.RemoveAll(s.hooks) // what remains goes with the scratch folder
	for i := range c.streams {
		c.streams[i].flush()
	}
	for _, r := range s.readers {
		r.end()
	}
	if s.hooks != "" {
		declined := readEvents(filepath.Join(s.hooks, eventsFile), s.results, s.expected)
		maps.DeleteFunc(s.expected, func(runner string, _ bool) bool { return declined[runner] })
	}
	if len(s.results.runners) == 0 && !c.summary {
		maps.Copy(s.results.runners, s.expected)
	}
	if len(s.Only) > 0 {
		// Some runners report the tests that a filter left out as skipped.
		only := slices.Sorted(slices.Values(s.Only))
		maps.DeleteFunc(s.results.tests, func(id string, o Outcome) bool {
			_, wanted := slices.BinarySearch(only, id)
			return o == Skipped && !wanted
		})
	}
	report := s.results.report()
	for name, output := range s.results.output {
		if s.results.runners[name] {
			report.Output += output.String()
		}
	}
	return report
}
