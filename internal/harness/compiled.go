package harness

import (
	"encoding/xml"
	"strings"
)

var (
	mavenTest  = pattern(`^.*-Dtest=(\S+)`)
	mavenBuild = form(`BUILD (?P<status>SUCCESS|FAILURE)$`, "SUCCESS", "")
)

// mavenBuilds pairs each traced -Dtest=NAME with the result of a build, since Maven does not name what passed.
// The trace is on stderr and may come late, so a result that no name awaits goes to the names left at the end.
func mavenBuilds(log string, r *results) {
	var names, spare []string
	for line := range strings.SplitSeq(log, "\n") {
		if match := mavenTest().FindStringSubmatch(line); match != nil {
			names = append(names, match[1])
		}
		if _, status := mavenBuild.match(strip(line)); status != "" && len(names) == 0 {
			spare = append(spare, status)
		} else if status != "" {
			r.set(names[0], status)
			names = names[1:]
		}
	}
	for i := range min(len(names), len(spare)) {
		r.set(names[i], spare[i])
	}
}

var (
	gradleResult = form(`^(?P<name>[^>].+)\s+(?P<status>PASSED|FAILED)$`, passed, "")
	gradleName   = pattern(`^[^>]\S*\s+>\s+\S+$`)
)

// gradle reads "pkg.Class > method PASSED", even if other output parts the name from its status.
func gradle(log string, r *results) {
	waiting := ""
	for line := range strings.SplitSeq(log, "\n") {
		line = strip(line)
		switch name, status := gradleResult.match(line); {
		case status != "":
			r.set(name, status)
			waiting = ""
		case gradleName().MatchString(line):
			waiting = line
		case waiting != "" && (line == passed || line == failed):
			r.set(waiting, line)
			waiting = ""
		}
	}
}

// element is any part of an XML document.
type element struct {
	XMLName  xml.Name
	Name     string    `xml:"name,attr"`
	Success  string    `xml:"success,attr"`
	Children []element `xml:",any"`
}

// each visits the elements of one kind at any depth below e.
func (e *element) each(kind string, visit func(*element)) {
	for i := range e.Children {
		if e.Children[i].XMLName.Local == kind {
			visit(&e.Children[i])
		}
		e.Children[i].each(kind, visit)
	}
}

// doctestXML reads the report of C++'s doctest, in which only subcases count.
func doctestXML(log string, r *results) {
	start := strings.Index(log, "<doctest")
	if start < 0 {
		return
	}
	var report element
	if err := xml.Unmarshal([]byte(log[start:]), &report); err != nil {
		r.fail(err.Error())
	}
	report.each("TestCase", func(test *element) {
		test.each("SubCase", func(sub *element) {
			status := passed
			sub.each("Expression", func(check *element) {
				if check.Success != "true" {
					status = failed
				}
			})
			r.set(test.Name+" > "+sub.Name, status)
		})
	})
}
