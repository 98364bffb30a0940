package harness

import (
	"maps"
	"slices"
	"strings"
)

// Split is the tests of one list that count as successes and as failures.
type Split struct {
	Success []string `json:"success"`
	Failure []string `json:"failure"`
}

// Status is a patch's results on an instance's two lists of tests.
type Status struct {
	FailToPass Split `json:"FAIL_TO_PASS"`
	PassToPass Split `json:"PASS_TO_PASS"`
	FailToFail Split `json:"FAIL_TO_FAIL"`
	PassToFail Split `json:"PASS_TO_FAIL"`
}

// Resolved is SWE-bench's RESOLVED_FULL.
func (s *Status) Resolved() bool {
	return s != nil && len(s.FailToPass.Failure)+len(s.PassToPass.Failure) == 0
}

// Failures are the listed tests that count against a patch.
func (s *Status) Failures() []string {
	return slices.Concat(s.FailToPass.Failure, s.PassToPass.Failure)
}

// absent is the status of a listed test that the log does not name.
const absent = ""

// The eval_types of the benchmarks whose rows have no such column.
const (
	Rebench = "swe_rebench"
	Live    = "swe_bench_live"
	Exact   = "exact" // R2E-Gym's: the results must equal Spec.Expected
)

// A mark says how a status counts in one list. A test that is neither good nor bad is left out of the report.
type mark func(status string) (good, bad bool)

// rule is an eval_type.
type rule struct {
	failToPass, passToPass mark
	byPrefix               bool // a name that was cut inside its parameters is still found
	wary                   bool // SWE-bench 5's: look outside the markers, and refuse a log that the exit status belies
}

var rules = map[string]rule{
	"pass_and_fail": {
		failToPass: func(s string) (bool, bool) { return isPass(s), s == absent || isFailure(s) || s == skipped },
		passToPass: func(s string) (bool, bool) { return isPass(s) || s == skipped, s == absent || isFailure(s) },
		byPrefix:   true, wary: true,
	},
	"fail_only": {failToPass: unlessFailed, passToPass: unlessFailed, wary: true},
	Rebench:     {failToPass: unlessSkipped, passToPass: unlessSkipped},
	Live: {
		failToPass: func(s string) (bool, bool) { return strings.HasPrefix(s, passed), !strings.HasPrefix(s, passed) },
		passToPass: func(s string) (bool, bool) {
			return strings.HasPrefix(s, passed), s != absent && !startsWithAny(s, passed, skipped)
		},
	},
	Exact: {},
}

func unlessFailed(s string) (good, bad bool)  { return s != failed, s == failed }
func unlessSkipped(s string) (good, bad bool) { return isPass(s), s == absent || isFailure(s) }

func (u rule) apply(s Spec, r *results, statusOf func(name string) string) *Status {
	split := func(names []string, counts func(name string) (good, bad bool)) Split {
		lists := Split{Success: []string{}, Failure: []string{}}
		for _, name := range names {
			if good, bad := counts(name); good {
				lists.Success = append(lists.Success, name)
			} else if bad {
				lists.Failure = append(lists.Failure, name)
			}
		}
		return lists
	}
	none := split(nil, nil)
	lists := &Status{none, none, none, none}
	if s.EvalType == Exact { // a test that nobody expects is a failure too
		names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(r.order), maps.Keys(s.Expected)))))
		lists.FailToPass = split(names, func(name string) (bool, bool) { return r.status[name] == s.Expected[name], true })
		return lists
	}
	lists.FailToPass = split(s.FailToPass, func(name string) (bool, bool) { return u.failToPass(statusOf(name)) })
	lists.PassToPass = split(s.PassToPass, func(name string) (bool, bool) { return u.passToPass(statusOf(name)) })
	return lists
}

// finder returns a function that gives a listed test's status. A name with an unclosed [ stands for the
// results that begin with it: the first of them, if all pass or none does.
func (u rule) finder(r *results) func(name string) string {
	var sorted []int // positions in r.order
	return func(name string) string {
		status, found := r.status[name]
		if found || !u.byPrefix || strings.Count(name, "[") <= strings.Count(name, "]") {
			return status
		}
		if sorted == nil {
			for i := range r.order {
				sorted = append(sorted, i)
			}
			slices.SortFunc(sorted, func(a, b int) int { return strings.Compare(r.order[a], r.order[b]) })
		}
		from, _ := slices.BinarySearchFunc(sorted, name, func(i int, name string) int { return strings.Compare(r.order[i], name) })
		first := len(r.order)
		for _, i := range sorted[from:] {
			other := r.status[r.order[i]]
			if !strings.HasPrefix(r.order[i], name) {
				break
			}
			if status != absent && isPass(other) != isPass(status) {
				return absent
			}
			if i < first {
				first, status = i, other
			}
		}
		return status
	}
}
