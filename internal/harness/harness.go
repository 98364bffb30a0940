// Package harness says what a benchmark's own harness would: the script that it runs, and the label that it
// gives to that script's log. It runs nothing and opens no file.
//
// The reference is swebench 5.0.2. The lists of tests in the data sets were made by its parsers, so their
// oddities are part of the format: a reader that is more exact would give other labels.
package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TimeLimit is SWE-bench's limit for one run of the whole script.
const TimeLimit = 1800 * time.Second

const (
	startMarker  = ">>>>> Start Test Output"
	endMarker    = ">>>>> End Test Output"
	statusMarker = ">>>>> Test Exit Code"
)

// ApplyFailed is in the run_instance.log of a patch that did not apply.
const ApplyFailed = ">>>>> Patch Apply Failed"

// Spec is what grading needs of an instance. It reveals the hidden tests.
type Spec struct {
	EvalScript, LogParser  string
	EvalType               string // "" is pass_and_fail
	FailToPass, PassToPass []string
	Expected               map[string]string // each test's status, for the eval_type Exact
}

// rule is that of the eval_type, unless unknown says that there is none.
func (s Spec) rule() (r rule, unknown string) {
	r, known := rules[cmp.Or(s.EvalType, "pass_and_fail")]
	if !known {
		unknown = fmt.Sprintf("the eval_type %.60q is unknown", s.EvalType)
	}
	return r, unknown
}

// Unreadable says why no log of this instance can be graded, or is "".
func (s Spec) Unreadable() string {
	_, unknown := s.rule()
	switch {
	case s.LogParser == "":
		return "the instance has no log_parser"
	case readerNamed(s.LogParser) == nil:
		return fmt.Sprintf("winnow has no reader for the log_parser %.60q; use SWE-bench's name, such as pytest, gotest, cargo or jest", s.LogParser)
	case unknown != "":
		return unknown
	case len(s.FailToPass)+len(s.PassToPass)+len(s.Expected) == 0:
		return "the instance lists no tests in FAIL_TO_PASS or PASS_TO_PASS"
	}
	return ""
}

// Script is the harness's eval.sh. Run it with bash in the instance's working folder once the patch is applied,
// with stdout and stderr in one log. Its exit status means nothing; it prints that of the tests.
func Script(s Spec) string {
	lines := slices.DeleteFunc(strings.Split(strip(s.EvalScript), "\n"), func(line string) bool {
		return line == "#!/bin/bash" || line == "set -uxo pipefail"
	})
	if end := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, endMarker) }); end >= 0 {
		lines = slices.Replace(lines, end, end+1,
			"SWEBENCH_TEST_EXIT_CODE=$?", lines[end], `echo "`+statusMarker+`: $SWEBENCH_TEST_EXIT_CODE"`)
	}
	return "#!/bin/bash\nset -uxo pipefail\n" + strings.Join(lines, "\n") + "\n"
}

// Compose writes an eval_script for a benchmark whose rows hold only commands.
func Compose(setUp []string, tests string) string {
	return strings.Join(slices.Concat(setUp, []string{": '" + startMarker + "'", tests, ": '" + endMarker + "'"}), "\n") + "\n"
}

// TestCommand is the part of the script that runs the tests, or "" if it has no markers.
func TestCommand(s Spec) string {
	return strip(beforeLast(before(after(after(s.EvalScript, startMarker), "\n"), endMarker), "\n"))
}

// TimeoutNote is what the harness appends to the log of a script that it had to stop. Grade knows it.
func TimeoutNote(limit time.Duration) string {
	return fmt.Sprintf("\n\nTimeout error: %d seconds exceeded.", int(limit.Seconds()))
}
