package lint

// Observed is the state of the new text. A list is nil when its check measured nothing.
type Observed struct {
	UnitsOverThreshold []unitOver      `json:"units_over_threshold,omitzero"`
	UnitsChanged       []unitChanged   `json:"units_changed,omitzero"`
	ContractKeys       []contractKey   `json:"contract_keys,omitzero"`
	CloneInstances     []cloneInstance `json:"clone_instances,omitzero"`
}

func (o *Observed) isZero() bool {
	return o.UnitsOverThreshold == nil && o.ContractKeys == nil && o.CloneInstances == nil
}

type unitOver struct {
	Path        string `json:"path"`
	Unit        string `json:"unit"`
	Line        int32  `json:"line"`
	Complexity  int32  `json:"cc"`
	SourceLines int32  `json:"sloc"`
}

type unitChanged struct {
	Path string `json:"path"`
	Line int32  `json:"line"`
	unitDelta
}

// unitDelta has no old values for a new function.
type unitDelta struct {
	Unit           string `json:"unit"`
	Match          string `json:"match"`
	OldComplexity  *int32 `json:"cc_old"`
	NewComplexity  int32  `json:"cc_new"`
	OldSourceLines *int32 `json:"sloc_old"`
	NewSourceLines int32  `json:"sloc_new"`
}

type contractKey struct {
	Path string `json:"path"`
	contractHit
}

type contractHit struct {
	Rule    string `json:"rule"`
	Unit    string `json:"unit"`
	Capture string `json:"capture"`
}

type cloneInstance struct {
	Key string `json:"key"`
	cloneSite
}

type cloneSite struct {
	Path    string `json:"path"`
	Line    int32  `json:"line"`
	EndLine int32  `json:"end_line"`
}
