package harness

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// suites are the headings above a line of a reporter that nests by indenting.
type suites struct {
	titles  []string
	indents []int
}

// enter takes any indented line for a heading.
func (s *suites) enter(line string) {
	if indent := indentOf(line); indent > 0 {
		depth, _ := slices.BinarySearch(s.indents, indent)
		s.titles, s.indents = append(s.titles[:depth], strip(line)), append(s.indents[:depth], indent)
	}
}

func (s *suites) name(title string) string {
	return strings.Join(append(slices.Clip(s.titles), title), " - ")
}

var (
	jestTimed   = form(`^\s+(?P<status>[✓✕])\s(?P<name>.*)\(\d+ms\)$`, "✓", "")
	jestUntimed = form(`^\s+(?P<status>[✓✕])\s(?P<name>.*)`, "✓", "")
	inMillis    = pattern(`\(\d+ms\)`)
)

// jestTree reads jest --verbose after each traced command, as far as its first details.
func jestTree(log string, r *results) {
	var s suites
	for _, run := range strings.Split(log, " ./node_modules/.bin/jest ")[1:] {
		for line := range strings.SplitSeq(run, "\n") {
			if startsWithAny(line, "Test Suites", "  ● ") {
				break
			}
			if !startsWithAny(strip(line), "✓", "✕") {
				s.enter(line)
				continue
			}
			result := jestUntimed
			if inMillis().MatchString(line) {
				result = jestTimed
			}
			title, status := result.match(line)
			if status == "" {
				r.fail("a line has a test's mark but not its form")
			}
			r.set(strip(strings.Join(s.titles, " - ")+" - "+title), status)
		}
	}
}

var (
	assertionText = pattern(`AssertionError:\s+#(?s:.*?)\n\n`)
	karmaSpec     = []resultForm{failure(`✗\s*(?P<name>.*)`), form(`(?P<status>✓)\s*(?P<name>.*)`, "✓", "")}
)

// karmaSpecTree reads karma-spec-reporter after each traced xvfb-run.
func karmaSpecTree(log string, r *results) {
	var s suites
	for _, run := range strings.Split(assertionText().ReplaceAllString(withoutEscapes(log), ""), " xvfb-run ")[1:] {
		for line := range strings.SplitSeq(before("\n"+afterLast(run, "Starting browser Chrome"), "\nTOTAL"), "\n") {
			switch title, status := firstMatch(line, karmaSpec...); {
			case startsWithAny(strip(line), "ERROR", "LOG", "WARN", "Check", "in"):
			case status != "":
				r.set(s.name(title), status)
			default:
				s.enter(line)
			}
		}
	}
}

var (
	mochaStart  = pattern(`running\s\d+\stest\sfiles`)
	mochaEnd    = pattern(`\d+\spassing`)
	mochaResult = []resultForm{
		form(`^(?P<status>✔|\d+\))\s(?P<name>.*)\s\(\d+m+s\)`, "✔", ""),
		form(`^(?P<status>✔|\d+\))\s(?P<name>.*)`, "✔", ""),
	}
)

// mochaTree reads mocha's spec reporter after each "running N test files".
func mochaTree(log string, r *results) {
	for _, run := range mochaStart().Split(log, -1)[1:] {
		var s suites
		for line := range strings.SplitSeq(strip(mochaEnd().Split(run, 2)[0]), "\n") {
			if title, status := firstMatch(strip(line), mochaResult...); status != "" {
				r.set(s.name(title), status)
			} else {
				s.enter(line)
			}
		}
	}
}

var (
	mochaSummary = pattern(`\n[ \t]*\d+ passing`)
	mochaMarked  = form(`^\s*(?P<status>[✓✔]|\d+\))(?P<name>.*)`, "✓ ✔", "").without(`\(\d+ms\)`).renamed(strip)
)

// mochaLastSuite reads the spec reporter too, but names a test by the nearest heading alone.
func mochaLastSuite(log string, r *results) {
	suite := ""
	for line := range strings.SplitSeq(mochaSummary().Split(log, 2)[0], "\n") {
		if title, status := mochaMarked.match(line); status != "" {
			r.set(suite+title, status)
		} else if strings.HasPrefix(line, "  ") {
			suite = strip(line) + "."
		}
	}
}

var karmaLine = pattern(`^(\s*)([✔✖])?\s(.*)`)

// karmaTree reads karma-mocha-reporter. A heading that is no deeper than the last does not enter the names,
// and a shallower one closes a single suite: the lists of tests are spelt so.
func karmaTree(log string, r *results) {
	var titles []string
	depth, started := -1, false
	for line := range strings.SplitSeq(before("\n"+log, "\nSUMMARY:"), "\n") {
		if strings.Contains(line, "Starting browser") {
			started = true
			continue
		}
		match := karmaLine().FindStringSubmatch(line)
		if !started || match == nil {
			continue
		}
		switch indent := utf8.RuneCountInString(match[1]); {
		case match[2] != "":
			r.set(strings.Join(append(slices.Clip(titles), match[3]), " > "), map[string]string{"✔": passed, "✖": failed}[match[2]])
		case indent == 0 || indent == depth:
		case indent > depth:
			titles, depth = append(titles, match[3]), indent
		case len(titles) == 0:
			r.fail("more suites end than began")
		default:
			titles, depth = titles[:len(titles)-1], indent
		}
	}
}

var (
	cypressSpec   = pattern(`Running:.*\)\n{3}\s{2}(.*)\n`)
	cypressResult = []resultForm{
		failure(`(?m)^\s{4}\d+\)\s(?P<name>.*)`).renamed(strip),
		form(`(?m)^\s{4}(?P<status>✓)\s(?P<name>.*)\(`, "✓", "").renamed(strip),
	}
)

// cypress reads the tests directly under each spec's first suite.
func cypress(log string, r *results) {
	runs := cypressSpec().Split(log, -1)
	for i, heading := range cypressSpec().FindAllStringSubmatch(log, -1) {
		for _, result := range cypressResult {
			anywhere(result.renamed(func(title string) string { return heading[1] + ": " + title }))(runs[i+1], r)
		}
	}
}
