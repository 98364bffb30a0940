package swebench

import (
	"net/url"
	"slices"
	"strings"
)

// Result is one candidate's grade, as SWE-bench's report.json holds it.
type Result struct {
	PatchIsNone  bool    `json:"patch_is_None"`
	PatchExists  bool    `json:"patch_exists"`
	Applied      bool    `json:"patch_successfully_applied"`
	Resolved     bool    `json:"resolved"`
	InfraFailure bool    `json:"infra_failure"`
	TestsStatus  *Status `json:"tests_status,omitempty"`
}

// Outcome is how the grading of one prediction ended.
type Outcome struct {
	Result *Result `json:"result,omitempty"` // nil when SWE-bench would write no report
	Empty  bool    `json:"empty,omitempty"`
	Infra  bool    `json:"infra,omitempty"`  // the environment's fault
	Reason string  `json:"reason,omitempty"` // why there is no Result
}

// RunReport is one model's totals.
type RunReport struct {
	lists   map[string][]string
	reasons map[string]string
}

// Add counts one instance.
func (r *RunReport) Add(instance string, o Outcome) {
	if r.lists == nil {
		r.lists, r.reasons = map[string][]string{}, map[string]string{}
	}
	kinds := []string{"submitted", "error"}
	switch {
	case o.Empty:
		kinds[1] = "empty_patch"
	case o.Infra:
		kinds = append(kinds, "infra_failure")
	case o.Result != nil && o.Result.Resolved:
		kinds = []string{"submitted", "completed", "resolved"}
	case o.Result != nil:
		kinds = []string{"submitted", "completed", "unresolved"}
	}
	for _, kind := range kinds {
		r.lists[kind] = append(r.lists[kind], instance)
	}
	if o.Reason != "" {
		r.reasons[instance] = o.Reason
	}
}

// Document is the report as SWE-bench writes it, for a benchmark of all these instances.
func (r *RunReport) Document(all []string) map[string]any {
	document := map[string]any{"total_instances": len(all), "failure_reasons": r.reasons, "schema_version": 2}
	sorted := func(ids []string) []string { return append([]string{}, slices.Sorted(slices.Values(ids))...) }
	for _, kind := range []string{"submitted", "completed", "resolved", "unresolved", "infra_failure", "ambiguous_failure", "empty_patch", "error"} {
		document[kind+"_instances"], document[kind+"_ids"] = len(r.lists[kind]), sorted(r.lists[kind])
	}
	submitted := sorted(r.lists["submitted"])
	document["incomplete_ids"] = slices.DeleteFunc(sorted(all), func(id string) bool {
		_, found := slices.BinarySearch(submitted, id)
		return found
	})
	return document
}

// FileName makes an id or a model's name one safe part of a path. A slash becomes "__", as in SWE-bench.
func FileName(name string) string {
	var b strings.Builder
	for i, r := range strings.ReplaceAll(name, "/", "__") {
		if r < ' ' || r == '%' || r == '\\' || r == '.' && i == 0 {
			b.WriteString(strings.ReplaceAll(url.PathEscape(string(r)), ".", "%2E"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
