package harness

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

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
	err              error           // the harness's parser would crash on this log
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

// The names in the data sets were cut by Python, whose blanks, letters and digits are Unicode's.

func isBlank(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func strip(text string) string { return strings.TrimFunc(text, isBlank) }

func words(text string) []string { return strings.FieldsFunc(text, isBlank) }

type compiled = func() *regexp.Regexp

// pattern gives \s, \S, \w and \d Python's meaning. They cannot stand inside brackets.
func pattern(text string) compiled {
	const blanks = `\t-\r\x1c-\x1f\x85\pZ`
	return sync.OnceValue(func() *regexp.Regexp {
		classes := strings.NewReplacer(`\s`, `[`+blanks+`]`, `\S`, `[^`+blanks+`]`, `\w`, `[\pL\pN_]`, `\d`, `\p{Nd}`)
		return regexp.MustCompile(classes.Replace(text))
	})
}
