package harness

import "cmp"

// A test's status is one of these, or any word of a pytest log that begins with one.
const (
	passed  = "PASSED"
	failed  = "FAILED"
	skipped = "SKIPPED"
	errored = "ERROR"
	xfailed = "XFAIL"
)

func isPass(status string) bool    { return status == passed || status == xfailed }
func isFailure(status string) bool { return status == failed || status == errored }

// results are the statuses that a log gives. A repeated name keeps its last.
type results struct {
	status           map[string]string
	order            []string        // by first appearance
	passing, failing map[string]bool // what the log shows anywhere, whatever counts
	crash            string          // why the harness's parser would raise an error on this log
}

// reader finds the results in a log whose lines end in LF.
type reader func(log string, r *results)

func (read reader) all(log string) *results {
	r := &results{status: map[string]string{}, passing: map[string]bool{}, failing: map[string]bool{}}
	read(log, r)
	return r
}

func (r *results) set(name, status string) {
	if _, seen := r.status[name]; !seen {
		r.order = append(r.order, name)
	}
	if isPass(status) {
		r.passing[name] = true
	} else if isFailure(status) {
		r.failing[name] = true
	}
	r.status[name] = status
}

// fail records what would crash the harness's parser.
func (r *results) fail(cause string) { r.crash = cmp.Or(r.crash, cause) }
