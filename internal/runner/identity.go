package runner

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// volatile finds what a parameter may hold that differs from run to run.
var volatile = lazy.Regexp(`(?:\b0x[0-9a-f]{9,12}\b|\bat 0x[0-9a-fA-F]+|@[0-9a-f]{7,8}\b)|` +
	`(?:\d{4}-\d\d-\d\d[T _]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?|(?:\b|_)[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b)|` +
	`(?:(?:/[\w.-]+)*/(?:tmp|T)/[\w./-]*\w|\btmp[a-z0-9_]{8}\b)`)

// placeholders finds what steady and numbered put in an id.
var placeholders = lazy.Regexp(`<(?:address|time|temp)>|<#\d+>`)

// steady replaces the addresses, temporary paths and readings of the clock in an id.
func steady(id string, now time.Time) string {
	from := 0 // a file's name is the same on every run
	if at := strings.Index(id, "::"); at > 0 && !strings.Contains(id[:at], "[") {
		from = at
	}
	if !strings.ContainsAny(id[from:], "0123456789/") && !strings.Contains(id[from:], "tmp") {
		return id
	}
	return id[:from] + volatile().ReplaceAllStringFunc(id[from:], func(found string) string {
		switch {
		case strings.Contains(found, "/") || strings.HasPrefix(found, "tmp"):
			return "<temp>"
		case strings.Contains(found, "0x") || found[0] == '@':
			return found[:strings.IndexAny(found, "0@")] + "<address>"
		case isAbout(strings.TrimPrefix(found, "_"), now):
			return "<time>"
		}
		return found
	})
}

// isAbout tells a reading of the clock, in any zone, from a time that the test spells out.
func isAbout(text string, now time.Time) bool {
	then, err := time.Parse(time.DateOnly, text[:10])
	if err != nil {
		seconds, _ := strconv.ParseInt(text[:10], 10, 64) // anything else is long ago
		then = time.Unix(seconds, 0)
	}
	return now.Sub(then).Abs() < 72*time.Hour
}

// numbered tells apart the tests that would share an id, by the order in which they came.
func numbered(id string, n int) string {
	if n == 1 {
		return id
	}
	return fmt.Sprintf("%s<#%d>", id, n)
}

// A testKey is a test as its runner names it, and the file or folder that it is from, if the name may not say.
type testKey struct{ name, source string }

// identify returns a test's id.
func (r *results) identify(test testKey) string {
	id, known := r.ids[test]
	if !known && r.admit(test.name) {
		id = steady(r.stable(test.name), r.started)
		r.sharing[id]++
		id = numbered(id, r.sharing[id])
		r.ids[test] = id
	}
	return id
}

// selection tells the hooks which tests to run for some ids: those named, and all that begin with a stem.
// A subtest needs its test, and a numbered test needs the others of its name to get the same number.
func selection(ids []string) (names, stems []string) {
	names, stems = append([]string{}, ids...), []string{}
	for _, id := range ids {
		if at := placeholders().FindStringIndex(id); at != nil {
			stems = append(stems, id[:at[0]])
		}
		for i := range id {
			if strings.HasPrefix(id[i:], " [") {
				names = append(names, id[:i])
			}
		}
	}
	return names, stems
}

// patternOf matches the names that a part of an id stands for.
func patternOf(name string) string {
	return placeholders().ReplaceAllString(regexp.QuoteMeta(name), ".*")
}

// What precedes the part of an id that data can decide: a title in JavaScript, a subtest in Go, or a parameter.
var family = lazy.Regexp(`^(.*?\.[cm]?[jt]sx?::|[^:]+::(?:Test|Fuzz)[^/:\[]*/|[^\[]+\[)`)

// Family returns what a test's id shares with those of its other parameters, or "" if it takes none.
func Family(id string) string { return family().FindString(id) }
