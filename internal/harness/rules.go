package harness

import (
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

// absent is the status of a listed test that the log does not name.
const absent = ""

// rule is an eval_type: the statuses that count against a test of each list.
type rule struct {
	failToPass, passToPass []string
	// byPrefix finds a name that was cut inside its parameters. Such a rule leaves an unknown status out of both lists.
	byPrefix bool
}

var rules = map[string]rule{
	"pass_and_fail": {failToPass: []string{absent, failed, errored, skipped}, passToPass: []string{absent, failed, errored}, byPrefix: true},
	"fail_only":     {failToPass: []string{failed}, passToPass: []string{failed}},
}

func (u rule) apply(s Spec, statusOf func(name string) string) *Status {
	split := func(names, bad []string) Split {
		lists := Split{Success: []string{}, Failure: []string{}}
		for _, name := range names {
			switch status := statusOf(name); {
			case slices.Contains(bad, status):
				lists.Failure = append(lists.Failure, name)
			case !u.byPrefix || slices.Contains(pytestStatuses, status):
				lists.Success = append(lists.Success, name)
			}
		}
		return lists
	}
	return &Status{
		FailToPass: split(s.FailToPass, u.failToPass), PassToPass: split(s.PassToPass, u.passToPass),
		FailToFail: split(nil, nil), PassToFail: split(nil, nil),
	}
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
