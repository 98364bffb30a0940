package harness

import "strings"

var (
	testdoxSuite  = pattern(`^(\w.+) \(.+\)$`)
	testdoxResult = form(`^\s*(?P<status>[✔✘↩])\s*(?P<name>.*)`, "✔", "↩")
)

// testdox reads PHPUnit's "Suite (Its\Class)" and the sentences under it.
func testdox(log string, r *results) {
	suite := "None" // as the lists spell a class without a namespace, whose heading has no brackets
	for line := range strings.SplitSeq(log, "\n") {
		if match := testdoxSuite().FindStringSubmatch(line); match != nil {
			suite = match[1]
		} else if name, status := testdoxResult.match(line); status != "" {
			r.set(suite+" > "+name, status)
		}
	}
}
