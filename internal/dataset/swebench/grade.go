package swebench

import (
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var statuses = map[runner.Outcome]string{runner.Passed: "PASSED", runner.Failed: "FAILED", runner.Skipped: "SKIPPED", runner.XFailed: "XFAIL"}

// unread are the outcomes that a log parser passes over, so that such a test is missing to the harness.
var unread = map[string][]runner.Outcome{
	"parse_log_django": {runner.XFailed},
	"parse_log_sympy":  {runner.Skipped, runner.XFailed},
	"parse_log_cargo":  {runner.Skipped},
}

// debris is what SWE-bench's log parser took for a test's name: pytest's progress figures.
var debris = lazy.Regexp(`^\[ *(?:\d+%\]|$)`)

// Grade says what the harness would of a run that winnow's hooks heard. Tests are taken to have run in the order of their ids.
func (a Answers) Grade(report runner.Report, exitCode int) harness.Report {
	listed, heard := map[string]bool{}, harness.Heard{ExitCode: exitCode}
	summary := []string{}
	var exact []harness.Test // these go last, so that no other test's spelling outweighs them
	for _, name := range slices.Concat(a.FailToPass, a.PassToPass) {
		if listed[name] = true; debris().MatchString(name) && len(report.Verbatim) > 0 {
			exact = append(exact, harness.Test{Name: name, Status: "PASSED"})
			summary = append(summary, "PASSED "+name)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(report.Verbatim)) {
		outcome, title, unexpected := report.Verbatim[id], report.Titles[id], report.Unexpected[id]
		id = strings.ReplaceAll(id, "<root>", testbed) // where the lists were made
		if outcome != runner.Skipped && !unexpected {  // pytest names no skipped test, and no parser knows XPASS
			summary = append(summary, statuses[outcome]+" "+id)
		}
		if slices.Contains(unread[a.LogParser], outcome) {
			continue
		}
		exact = append(exact, harness.Test{Name: id, Status: statuses[outcome]})
		for _, name := range append(spellings(id), title) {
			if listed[name] {
				heard.Tests = append(heard.Tests, harness.Test{Name: name, Status: statuses[outcome]})
			}
		}
	}
	for _, name := range report.Broken {
		if !report.Unbuilt[name] { // a compiler's refusal is no result to any parser
			exact = append(exact, harness.Test{Name: name, Status: "ERROR"})
			summary = append(summary, "ERROR "+name)
		}
	}
	if heard.Tests = append(heard.Tests, exact...); report.Runner == "pytest" {
		heard.Summary = summary
	}
	return harness.GradeHeard(a.Spec(), heard)
}

var pathParameter = lazy.Regexp(`\[/[^/*\]][^*\]]*(/[^/*\]]*)\]$`)

// spellings are the names that the benchmarks' parsers give a test.
func spellings(id string) []string {
	cut, _, _ := strings.Cut(id, " ")
	holder, name, held := strings.Cut(id, "::")
	if dot := strings.LastIndexByte(id, '.'); !held && dot > 0 { // unittest, before and from Python 3.11
		return []string{cut, id[dot+1:] + " (" + id[:dot] + ")", id[dot+1:] + " (" + id + ")"}
	}
	method, titles := strings.TrimSuffix(name, "()"), strings.Split(name, " > ")
	return []string{
		cut, name, pathParameter().ReplaceAllString(cut, "[$1]"),
		holder + "#" + method, holder + " > " + method, method + "(" + holder + ")", holder + "." + method, // Java and googletest
		titles[len(titles)-1], strings.Join(titles, " "), strings.Join(titles, " - "), strings.Join(titles, ":"), // JavaScript
	}
}
