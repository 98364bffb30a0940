package verdict

// ReachStatus says how much of a change the tests ran.
type ReachStatus string

// The statuses of a change, and of each of its files.
const (
	ReachExecuted ReachStatus = "executed" // a changed statement ran, or for a deletion the code around it
	ReachLoaded   ReachStatus = "loaded"   // the file was loaded or compiled in, but no changed statement was seen to run
	ReachUnseen   ReachStatus = "unseen"   // no test process loaded it
	ReachUnknown  ReachStatus = "unknown"  // it could not be measured
)

// ReasonUnseen begins the reason of a candidate that is not judged because no test loads its change.
const ReasonUnseen = "no test loads "

// Reach is what of a change its tests ran. A verdict without one has unknown reach.
type Reach struct {
	// Status is the strongest among the files of code, or among all if there is no code.
	Status ReachStatus `json:"status"`
	Reason string      `json:"reason,omitempty"`
	Files  []FileReach `json:"files,omitempty"`
}

// FileReach is the reach of one changed file.
type FileReach struct {
	Path       string      `json:"path"`
	Code       bool        `json:"code"` // not data, a document, a test, scratch or deleted
	Status     ReachStatus `json:"status"`
	Reason     string      `json:"reason,omitempty"`
	LoadedFrom string      `json:"loaded_from,omitempty"` // another copy, which the tests loaded in its place
}
