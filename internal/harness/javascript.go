package harness

import (
	"encoding/json"
	"strconv"
	"strings"
)

// mochaJSON reads the report that follows each traced command of Prism's.
func mochaJSON(log string, r *results) {
	for _, run := range strings.Split(log, "./node_modules/.bin/mocha tests/run.js --reporter json")[1:] {
		var report struct{ Failures, Passes []struct{ FullTitle string } }
		if err := json.Unmarshal([]byte("{"+beforeLast(after(run, "{"), "}")+"}"), &report); err != nil || report.Passes == nil {
			r.fail("mocha's report is not whole")
		}
		for _, test := range report.Failures {
			r.set(test.FullTitle, failed)
		}
		for _, test := range report.Passes {
			r.set(test.FullTitle, passed)
		}
	}
}

var fullTitle = pattern(`"fullTitle":\s"(.*)",\n`)

// mochaJSONLines reads the same report as text, so that a title keeps its escapes.
func mochaJSONLines(log string, r *results) {
	for _, run := range strings.Split(log, "./node_modules/.bin/mocha --reporter json")[1:] {
		for _, list := range [][3]string{{`"passes": [`, "]", passed}, {`"failures": [`, "],", failed}} {
			for _, match := range fullTitle().FindAllStringSubmatch(beforeLast(afterLast(run, list[0]), list[1]), -1) {
				r.set(match[1], list[2])
			}
		}
	}
}

var mochaFailure = pattern(`(?m)^\s*\d+\)([^:]{0,1000}):`)

// mochaFailures reads the numbered details under mocha's summary, in which each title is deeper than the last.
func mochaFailures(log string, r *results) {
	for _, match := range mochaFailure().FindAllStringSubmatch(withoutElements(withoutObjects(withoutEscapes(log))), -1) {
		titles, depth, nested := strings.Split(match[1], "\n"), 0, true
		for i, line := range titles {
			nested = nested && indentOf(line) > depth
			titles[i], depth = strip(line), indentOf(line)
		}
		if nested {
			r.set(strings.Join(titles, ":"), failed)
		}
	}
}

// withoutObjects drops the JSON that tests print: from a line that ends in a bracket to one that only closes it.
func withoutObjects(log string) string {
	var kept []string
	var inObject, inList bool
	for line := range strings.SplitSeq(log, "\n") {
		text := strings.TrimRightFunc(line, isBlank)
		within := func(opening, closing string) bool {
			return strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing)
		}
		switch {
		case strings.HasSuffix(text, "{"):
			inObject = true
		case strings.HasSuffix(text, "["):
			inList = true
		case text == "}" && inObject:
			inObject = false
		case text == "]" && inList:
			inList = false
		case !inObject && !inList && !within("{", "}") && !within("[", "]"):
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

var plainTag = pattern(`</?\w+>`)

// withoutElements drops the XML that tests print: each <tag> without attributes, as far as its end.
func withoutElements(log string) string {
	tags := plainTag().FindAllStringIndex(log, -1)
	lastEnd := map[string]int{}
	for i, at := range tags {
		lastEnd[log[at[0]:at[1]]] = i
	}
	var kept strings.Builder
	from := 0
	for i := 0; i < len(tags); i++ {
		opening := log[tags[i][0]:tags[i][1]]
		closing := "</" + opening[1:]
		if lastEnd[closing] <= i {
			continue
		}
		kept.WriteString(log[from:tags[i][0]])
		depth := 1
		for depth > 0 && i < lastEnd[closing] {
			i++
			switch log[tags[i][0]:tags[i][1]] {
			case opening:
				depth++
			case closing:
				depth--
			}
		}
		kept.WriteString(strings.Repeat(opening, depth))
		from = tags[i][1]
	}
	return kept.String() + log[from:]
}

var temporaryPaths = []compiled{pattern(`/tmp/\w+\.qmd`), pattern(`/tmp/\w+/`)}

// deno reads Quarto's "[smoke] name ... ok" by its colours. Temporary paths are numbered as they appear.
func deno(log string, r *results) {
	numbered := map[string]string{}
	for line := range strings.SplitSeq(log, "\n") {
		if containsAny(line, "ERRORS", "failures:") {
			return
		}
		if !containsAny(line, "[smoke]", "[unit]") {
			continue
		}
		for _, temporary := range temporaryPaths {
			if path := temporary().FindString(line); path != "" {
				if numbered[path] == "" {
					numbered[path] = "/tmp/" + strconv.Itoa(len(numbered))
				}
				line = temporary().ReplaceAllString(line, numbered[path])
			}
		}
		isTotal := strings.Contains(line, "passed") && strings.Contains(line, "failed") && strings.Contains(line, "steps")
		switch name := strip(before(line, "...")); {
		case isTotal || strings.HasPrefix(line, "test result:") || strings.Contains(line, "34mINFO"):
		case strings.Contains(line, "32mok"):
			r.set(name, passed)
		case strings.Contains(line, "31mFAILED") || r.status[name] == absent:
			r.set(name, failed)
		}
	}
}
