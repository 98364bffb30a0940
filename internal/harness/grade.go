package harness

import (
	"maps"
	"slices"
	"strings"
)

// Result is one candidate's grade, as report.json holds it.
type Result struct {
	PatchIsNone  bool    `json:"patch_is_None"`
	PatchExists  bool    `json:"patch_exists"`
	Applied      bool    `json:"patch_successfully_applied"` // to the harness, that the log could be read
	Resolved     bool    `json:"resolved"`
	InfraFailure bool    `json:"infra_failure"`
	InfraReason  string  `json:"infra_failure_reason,omitempty"`
	TestsStatus  *Status `json:"tests_status,omitempty"`
	// Doubts are ours: reasons to think that the harness was fooled. They never change the label.
	Doubts []string `json:"doubts,omitempty"`
}

// Document is the content of report.json.
func (r *Result) Document(instance string) map[string]*Result { return map[string]*Result{instance: r} }

// Report is what one log says. If Infra is set no label can be given, and Reason is the cause.
type Report struct {
	Outcome
	Tests  map[string]string // the status of every test that the log names, listed or not
	Listed Statuses
	Leaps  []Leap
}

// Statuses has the status of each listed test, which is "" if the log lacks it.
type Statuses map[string]string

// Failed reports whether a test ran and failed.
func (s Statuses) Failed(name string) bool { return isFailure(s[name]) }

func unlabelled(cause string) Report { return Report{Outcome: Outcome{Infra: true, Reason: cause}} }

// Grade reads the text of test_output.txt. The Result is nil where the harness would write no report.json.
func Grade(s Spec, log string) Report {
	if reason := s.Unreadable(); reason != "" {
		return unlabelled(reason)
	}
	log = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(log)
	report := grade(s, log, readerNamed(s.LogParser))
	if !report.Resolved() {
		report.Symptom = Symptom(log)
	}
	if result := report.Result; result != nil && !result.Applied {
		result.InfraReason, result.InfraFailure = report.Symptom, isEnvironmental(report.Symptom)
		if report.Infra = result.InfraFailure; report.Infra {
			report.Reason += ": " + strings.ReplaceAll(report.Symptom, "_", " ")
		}
	}
	if report.Result != nil && !report.Resolved() && !report.Infra {
		report.Result.Doubts = append(report.Result.Doubts, doubtsOfFailure(s, log)...)
	}
	return report
}

var (
	exitStatus = pattern(statusMarker + `:\s*(-?[0-9]+)`)
	// suiteRan matches the summaries of runners whose passing tests no reader records.
	suiteRan = pattern(`(?m)Executed [1-9]\d* of \d|TOTAL: [1-9]\d* (?:SUCCESS|FAILED)|[1-9]\d* passing|Tests:\s+[1-9]` +
		`|Test Suites:\s+(?:\d+ \w+, )*[1-9]\d* total|^# tests [1-9]|[1-9]\d* specs?, \d+ failure|': ok$`)
)

func grade(s Spec, log string, read reader) Report {
	refused := func(reason string) Report {
		return Report{Outcome: Outcome{Result: &Result{PatchExists: true}, Reason: reason}}
	}
	if last := log[strings.LastIndexByte(strings.TrimRight(log, "\n"), '\n')+1:]; timeoutNote().MatchString(last) {
		return Report{Outcome: Outcome{Reason: "the tests timed out"}}
	}
	if containsAny(log, ApplyFailed, ">>>>> Reset Failed", ">>>>> Tests Errored", ">>>>> Tests Timed Out") {
		return refused("the log holds one of the harness's markers of failure")
	}
	if !strings.Contains(log, startMarker) || !strings.Contains(log, endMarker) {
		return refused("the log lacks the start or the end of the tests' output")
	}
	rule, _ := s.rule()
	e := evidence{Spec: s, log: log, results: read.all(before(before(after(log, startMarker), startMarker), endMarker))}
	if rule.wary && len(e.order) == 0 && e.crash == "" {
		e.results, e.outside = read.all(log), true
	}
	if match := exitStatus().FindStringSubmatch(log); match != nil {
		e.unexplainedExit = strings.Trim(match[1], "-0") != "" &&
			!slices.ContainsFunc(e.order, func(name string) bool { return isFailure(e.status[name]) })
	}
	switch {
	case e.crash != "":
		return unlabelled("the harness's parser fails on this log: " + e.crash)
	case len(e.order) == 0 && !suiteRan().MatchString(log):
		return refused("no test ran")
	case rule.wary && len(e.order) > 0 && e.unexplainedExit:
		return refused("the test command failed though no test did")
	}
	e.statusOf = rule.finder(e.results)
	e.lists = rule.apply(s, e.results, e.statusOf)
	report := Report{Tests: e.status, Listed: Statuses{}, Leaps: e.leaps()}
	for _, name := range slices.AppendSeq(slices.Concat(s.FailToPass, s.PassToPass), maps.Keys(s.Expected)) {
		report.Listed[name] = e.statusOf(name)
	}
	report.Result = &Result{PatchExists: true, Applied: true, Resolved: e.lists.Resolved(), TestsStatus: e.lists}
	report.Result.Doubts = e.doubts(report.Leaps)
	return report
}
