package harness

import "slices"

// Outcome is how the grading of one prediction ended.
type Outcome struct {
	Result *Result `json:"result,omitempty"` // nil when the harness would write no report
	Empty  bool    `json:"empty,omitempty"`
	Infra  bool    `json:"infra,omitempty"`  // the environment's fault, so there is no label
	Reason string  `json:"reason,omitempty"` // why no test was counted
	// Symptom is the harness's name for what the log of an unresolved patch shows, such as missing_module.
	Symptom string `json:"symptom,omitempty"`
}

// Resolved is the label. It means nothing if Infra is set.
func (o Outcome) Resolved() bool { return o.Result != nil && o.Result.Resolved }

// Totals are one model's outcomes. The zero value is ready.
type Totals struct {
	lists   map[string][]string
	reasons map[string]string
}

// Add counts one instance.
func (t *Totals) Add(instance string, o Outcome) {
	if t.lists == nil {
		t.lists, t.reasons = map[string][]string{}, map[string]string{}
	}
	kinds := []string{"submitted"}
	switch {
	case o.Empty:
		kinds = append(kinds, "empty_patch")
	case o.Result == nil:
		kinds = append(kinds, "error")
	case o.Result.Resolved:
		kinds = append(kinds, "completed", "resolved")
	default:
		kinds = append(kinds, "completed", "unresolved")
	}
	switch {
	case o.Infra || isEnvironmental(o.Symptom):
		kinds = append(kinds, "infra_failure")
	case o.Symptom != "":
		kinds = append(kinds, "ambiguous_failure")
	}
	for _, kind := range kinds {
		t.lists[kind] = append(t.lists[kind], instance)
	}
	switch {
	case o.Symptom != "":
		t.reasons[instance] = o.Symptom
	case o.Result == nil && o.Reason != "":
		t.reasons[instance] = o.Reason
	}
}

// Document is the harness's MODEL.RUN.json, for a benchmark of all these instances.
func (t *Totals) Document(all []string) map[string]any {
	document := map[string]any{"total_instances": len(all), "failure_reasons": t.reasons, "schema_version": 2}
	sorted := func(ids []string) []string { return append([]string{}, slices.Sorted(slices.Values(ids))...) }
	for _, kind := range []string{"submitted", "completed", "resolved", "unresolved", "infra_failure", "ambiguous_failure", "empty_patch", "error"} {
		document[kind+"_instances"], document[kind+"_ids"] = len(t.lists[kind]), sorted(t.lists[kind])
	}
	submitted := sorted(t.lists["submitted"])
	document["incomplete_ids"] = slices.DeleteFunc(sorted(all), func(id string) bool {
		_, found := slices.BinarySearch(submitted, id)
		return found
	})
	return document
}
