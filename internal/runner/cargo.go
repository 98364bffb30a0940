package runner

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

type cargo struct{}

func (cargo) Name() string { return "cargo" }

func (cargo) Match(step shell.Step) Match {
	verb := first(operands(step.Args[1:], "-Z", "-C", "--config", "--color"))
	return Match{Possible: step.Program() == "cargo" && (verb == "test" || verb == "t"), Sure: true}
}

func (r cargo) Attach(s *Setup) {
	s.noteStreams()
	s.intercept(r, "cargo")
	s.readers = append(s.readers, &unpiped{newCargoReader(s.results), filepath.Join(s.hooks, recordingsFolder, "direct")})
	s.results.recorded[r.Name()] = newCargoReader(s.results)
}

// unpiped ignores stdout until the shim has made a file to say that cargo writes there.
// What comes out of a pipe may be only a part, and the recording has it all.
type unpiped struct {
	lineReader
	awaited string
}

func (u *unpiped) line(text string) {
	if u.awaited != "" {
		if _, err := os.Stat(u.awaited); err != nil {
			return
		}
		u.awaited = ""
	}
	u.lineReader.line(text)
}

// Narrow selects by name. A doctest's first word is its file.
func (cargo) Narrow(s *Setup) { s.setFilter("w_cargo_filter", shell.Join(s.wanted(cargoID()))) }

func (cargo) StopsEarly(args []string) bool { return !hasAny(args, "--no-fail-fast") }

// A cargoReader reads the merged streams of `cargo test`. Stable Rust has no structured results,
// so a binary's lines count only if they agree with its closing totals and its list of failures.
type cargoReader struct {
	results  *results
	doctests map[string][]doctest // of the target, by item; they may come in several runs
	target   string               // the test binary, as it appears in ids
	seen     map[string]int       // how often each target was announced
	run      *cargoRun
	refusal  string // the compiler's first error since the last crate that failed
}

type doctest struct {
	line    int
	outcome Outcome
}

// A cargoRun is the output of one test binary so far.
type cargoRun struct {
	tests    map[string]Outcome // Unknown while the line has no status
	failures []string           // the latest list of them
	details  bool               // the result lines are over
	listing  bool
}

var (
	cargoTarget   = lazy.Regexp("^ +(?:Running (?:unittests )?(?:(.+) \\()?`?\\S*?([\\w-]+)-[0-9a-f]{16}\\b|Doc-tests ([\\w-]+)$)")
	cargoID       = lazy.Regexp(`^[\w-]+\([^:]*\)(?:#\d+)?::(\S+)`)
	cargoStart    = lazy.Regexp(`^running \d+ tests?$`)
	cargoTest     = lazy.Regexp(`test (\S+(?: - .*?\(line \d+\))?)(?: - (?:should panic|compile fail|compile))? \.\.\. ?(.*)`)
	cargoTotals   = lazy.Regexp(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;`)
	cargoUnbuilt  = lazy.Regexp("^error: could not compile `([^`]+)`")
	doctestLine   = lazy.Regexp(`^(.*?)(?: -)? ?\(line (\d+)\)$`)
	cargoOutcomes = map[string]Outcome{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

func newCargoReader(r *results) *cargoReader {
	return &cargoReader{results: r, doctests: map[string][]doctest{}, seen: map[string]int{}}
}

func (c *cargoReader) line(text string) {
	text = textio.WithoutTerminalCodes(text)
	if c.run != nil && !strings.HasPrefix(text, "error: test failed") {
		c.runLine(text)
		// A binary that exits early with status 0 is followed directly by the next.
		if c.run == nil || c.run.details || !cargoTarget().MatchString(text) {
			return
		}
	}
	c.abandon()
	if m := cargoTarget().FindStringSubmatch(text); m != nil {
		source, binary, documented := m[1], m[2], m[3]
		if documented != "" {
			source, binary = "doc", documented
		}
		c.announce(binary + "(" + source + ")")
	} else if m := cargoUnbuilt().FindStringSubmatch(text); m != nil {
		c.results.addUnbuilt(m[1], c.refusal)
		c.refusal = ""
	} else if strings.HasPrefix(text, "error") && !strings.Contains(text, " failed") || strings.HasPrefix(text, "error[") {
		c.refusal = cmp.Or(c.refusal, text)
	} else if c.target != "" && cargoStart().MatchString(text) {
		c.run = &cargoRun{tests: map[string]Outcome{}}
	}
}

// announce numbers repeats, since several crates of a workspace may each have a tests/it.rs.
func (c *cargoReader) announce(target string) {
	c.recordDoctests()
	if !c.results.admit(target) {
		return
	}
	c.seen[target]++
	if c.target = target; c.seen[target] > 1 {
		c.target += "#" + strconv.Itoa(c.seen[target])
	}
}

func (c *cargoReader) runLine(text string) {
	run := c.run
	name, indented := strings.CutPrefix(text, "    ")
	switch {
	case text == "failures:" || text == "successes:":
		run.details, run.listing, run.failures = true, text == "failures:", nil
	case run.listing && indented:
		if c.results.admit(name) {
			run.failures = append(run.failures, name)
		}
	case strings.HasPrefix(text, "test result: "):
		// After the details begin, the totals follow the list of failures; others were printed by a test.
		if m := cargoTotals().FindStringSubmatch(text); m != nil && (run.listing || !run.details || m[2] == "0" && !run.failed()) {
			c.close(m[1], m[2], m[3])
		}
	case run.details:
		run.listing = run.listing && text == ""
	case strings.Contains(text, " ..."):
		if m := cargoTest().FindStringSubmatch(text); m != nil && c.results.admit(m[1]) {
			status, _, _ := strings.Cut(m[2], ",")
			if old, known := run.tests[m[1]]; !known || cargoOutcomes[status].worseThan(old) {
				run.tests[m[1]] = cargoOutcomes[status]
			}
		}
	}
}

func (run *cargoRun) failed() bool {
	return slices.Contains(slices.Collect(maps.Values(run.tests)), Failed)
}

// close ends a binary that printed its totals. With --nocapture a status may be lost among a test's own output.
func (c *cargoReader) close(totals ...string) {
	tests := c.run.tests
	for name, o := range tests {
		if o != Skipped {
			tests[name] = Passed
		}
	}
	for _, name := range c.run.failures {
		tests[name] = Failed
	}
	counts := map[Outcome]int{}
	for _, o := range tests {
		counts[o]++
	}
	for i, o := range []Outcome{Passed, Failed, Skipped} {
		if strconv.Itoa(counts[o]) != totals[i] {
			c.results.addBroken(c.target, "its results do not add up to its totals")
			maps.DeleteFunc(tests, func(_ string, o Outcome) bool { return o != Failed })
		}
	}
	c.record()
}

func (c *cargoReader) record() {
	for name, o := range c.run.tests {
		o = cmp.Or(o, Failed)
		if m := doctestLine().FindStringSubmatch(name); m != nil {
			line, _ := strconv.Atoi(m[2]) // digits
			c.doctests[m[1]] = append(c.doctests[m[1]], doctest{line, o})
		} else {
			c.results.add(c.target+"::"+name, o)
		}
	}
	c.run = nil
}

// recordDoctests names each doctest by its place among those of its item,
// since its line number shifts with any edit above it.
func (c *cargoReader) recordDoctests() {
	for item, tests := range c.doctests {
		slices.SortFunc(tests, func(a, b doctest) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.outcome, b.outcome)) })
		for i, test := range tests {
			c.results.add(fmt.Sprintf("%s::%s #%d", c.target, item, i+1), test.outcome)
		}
	}
	clear(c.doctests)
}

// abandon ends a binary that printed no totals.
func (c *cargoReader) abandon() {
	if c.run != nil {
		c.results.cut = true
		c.record()
	}
}

func (c *cargoReader) end() {
	c.abandon()
	c.recordDoctests()
}
