package harness

import (
	"slices"
	"strings"
)

var pytestStatuses = []string{passed, failed, skipped, errored, xfailed}

func hasStatus(line string, has func(line, status string) bool) bool {
	return slices.ContainsFunc(pytestStatuses, func(status string) bool { return has(line, status) })
}

var skipCount = pattern(`^\[\d+\]$`)

// namesTest is false for a status alone, and for "SKIPPED [2] file:line: reason".
func namesTest(fields []string) bool {
	return len(fields) > 1 && (fields[0] != skipped || !skipCount().MatchString(fields[1]))
}

// pytestSummary reads the "STATUS id" lines of pytest -rA. An id ends at its first blank.
func pytestSummary(rename func(id string) string) reader {
	return func(log string, r *results) {
		for line := range strings.SplitSeq(log, "\n") {
			if !hasStatus(line, strings.HasPrefix) {
				continue
			}
			if strings.HasPrefix(line, failed) {
				line = strings.ReplaceAll(line, " - ", " ")
			}
			if fields := words(line); namesTest(fields) {
				r.set(rename(fields[1]), fields[0])
			}
		}
	}
}

// shortenPathParameter turns test[/tmp/x/last] into test[/last]. What follows the last bracket is lost.
func shortenPathParameter(id string) string {
	opening, closing := strings.IndexByte(id, '['), strings.LastIndexByte(id, ']')
	if opening < 0 || closing < opening {
		return id
	}
	parameter := id[opening+1 : closing]
	if strings.HasPrefix(parameter, "/") && !strings.HasPrefix(parameter, "//") && !strings.Contains(parameter, "*") {
		parameter = parameter[strings.LastIndexByte(parameter, '/'):]
	}
	return id[:opening+1] + parameter + "]"
}

func numberMouseButtons(log string) string {
	return strings.ReplaceAll(strings.ReplaceAll(log, "MouseButton.LEFT", "1"), "MouseButton.RIGHT", "3")
}

var simpleColour = pattern(`\[\d+m`)

// withoutControls drops colours of one number, and every control character but NUL.
func withoutControls(line string) string {
	return strings.Map(func(c rune) rune {
		if 0 < c && c < ' ' {
			return -1
		}
		return c
	}, simpleColour().ReplaceAllString(line, ""))
}

// pytestWholeIDs keeps an id's blanks, drops colours, and reads the "id STATUS" of old versions too.
func pytestWholeIDs(log string, r *results) {
	for line := range strings.SplitSeq(log, "\n") {
		line = withoutControls(line)
		if strings.HasPrefix(line, failed) {
			line, _, _ = strings.Cut(line, " - ")
		}
		switch fields := words(line); {
		case hasStatus(line, strings.HasPrefix):
			if namesTest(fields) {
				r.set(strings.Join(fields[1:], " "), fields[0])
			}
		case hasStatus(line, strings.HasSuffix) && len(fields) > 1:
			r.set(strings.Join(fields[:len(fields)-1], " "), fields[len(fields)-1])
		}
	}
}

// pytestCutIDs is pytestWholeIDs as SWE-rebench has it, where an id ends at its first blank.
func pytestCutIDs(log string, r *results) {
	summary := pytestSummary(asIs)
	for line := range strings.SplitSeq(log, "\n") {
		line = withoutControls(line)
		if fields := words(line); hasStatus(line, strings.HasPrefix) {
			summary(line, r)
		} else if hasStatus(line, strings.HasSuffix) && len(fields) > 1 {
			r.set(fields[0], fields[1])
		}
	}
}

// pytestWithoutFiles reads the summary as R2E-Gym does: file.py::Class::test is Class.test.
func pytestWithoutFiles(log string, r *results) {
	const heading = "short test summary info"
	for line := range strings.SplitSeq(before(after(withoutEscapes(log), heading), heading), "\n") {
		for _, status := range []string{passed, failed, errored} {
			if strings.Contains(line, status) {
				r.set(ExpectedName(strings.ReplaceAll(after(line, "::"), "::", ".")), status)
				break
			}
		}
	}
}

// ExpectedName is a test's name as the eval_type "exact" compares it: without colours or a message.
func ExpectedName(name string) string { return before(withoutEscapes(name), " - ") }

// pytestVerbose reads "id PASSED [ 50%]" and the summary, and knows only passes and failures.
func pytestVerbose(log string, r *results) {
	for line := range strings.SplitSeq(log, "\n") {
		switch fields := words(line); {
		case len(fields) < 2:
		case strings.HasPrefix(line, failed):
			r.set(fields[1], failed)
		case strings.Contains(line, " PASSED "):
			if fields[1] == passed {
				r.set(fields[0], passed)
			}
		case strings.HasPrefix(line, passed):
			r.set(fields[1], passed)
		}
	}
}

// djangoInterruptions are messages that come between a test's name and its "ok".
var djangoInterruptions = []struct {
	clue    string // spares most logs the slow search
	pattern compiled
}{
	{"Testing against Django", pattern(`(?m)^(.*?)\s\.\.\.\sTesting against Django installed in (?s:.*?) silenced\)\.\nok$`)},
	{"Internal Server Error: /", pattern(`(?m)^(.*?)\s\.\.\.\sInternal Server Error: /.*/\nok$`)},
	{"(0 silenced)\nok", pattern(`(?m)^(.*?)\s\.\.\.\sSystem check identified no issues \(0 silenced\)\nok$`)},
}

// unittest reads "name ... ok", as Django's runner prints it at verbosity 2.
func unittest(log string, r *results) {
	const (
		versionTest = "--version is equivalent to version" // its result is printed elsewhere, so it always passes
		migration   = "Applying sites.0002_alter_domain_unique..."
	)
	var running *string
	for line := range strings.SplitSeq(log, "\n") {
		line = strip(line)
		if strings.Contains(line, versionTest) {
			r.set(versionTest, passed)
		}
		if name, _, found := strings.Cut(line, " ... "); found {
			running = &name
		}
		for _, ending := range []string{" ... ok", " ... OK", " ...  OK"} {
			if strings.HasSuffix(line, ending) {
				if strings.HasPrefix(line, migration+"test_no_migrations") {
					line = line[len(migration):]
				}
				r.set(strings.TrimSuffix(line, ending), passed)
			}
		}
		if name, _, found := strings.Cut(line, " ... skipped"); found {
			r.set(name, skipped)
		}
		unittestFailure(line, "FAIL", failed, r)
		unittestFailure(line, "ERROR", errored, r)
		if strings.HasPrefix(line, "ok") && running != nil { // the test printed something first
			r.set(*running, passed)
		}
	}
	for _, interruption := range djangoInterruptions {
		if strings.Contains(log, interruption.clue) {
			for _, match := range interruption.pattern().FindAllStringSubmatch(log, -1) {
				r.set(match[1], passed)
			}
		}
	}
}

// unittestFailure reads "name ... FAIL", and the heading "FAIL: method (class)", of which only the method counts.
func unittestFailure(line, word, status string, r *results) {
	if strings.HasSuffix(line, " ... "+word) {
		name, _, _ := strings.Cut(line, " ... "+word)
		r.set(name, status)
	}
	if !strings.HasPrefix(line, word+":") {
		return
	}
	fields := words(line)
	if len(fields) < 2 {
		r.fail("a line holds only " + word + ":")
		return
	}
	r.set(fields[1], status)
	r.failing[strings.Join(fields[1:min(3, len(fields))], " ")] = true
}

var (
	sympyHeading  = pattern(`_* (.*\.py:.*) _*`)
	sympyStatuses = map[string]string{"ok": passed, "F": failed, "E": errored}
)

// sympy reads "test_name ok", and the heading "___ file.py:test_name ___" above a traceback.
func sympy(log string, r *results) {
	for line := range strings.SplitSeq(log, "\n") {
		if strings.Contains(line, ".py:") {
			if match := sympyHeading().FindStringSubmatch(line); match != nil {
				r.set(match[1], failed)
				if name := match[1][strings.LastIndexByte(match[1], ':')+1:]; strings.HasPrefix(line, "_") {
					r.failing[name] = true
				}
			}
		}
	}
	for line := range strings.SplitSeq(log, "\n") {
		line = strip(line)
		if status := sympyStatuses[line[strings.LastIndexByte(line, ' ')+1:]]; status != "" && strings.HasPrefix(line, "test_") {
			r.set(words(line)[0], status)
		}
	}
}
