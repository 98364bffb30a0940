package verdict

// Severity is how sure and how grave a finding is.
type Severity string

// SeverityError is kept for what is certainly broken. NotChecked says that a check could not run.
const (
	SeverityError      Severity = "error"
	SeverityWarning    Severity = "warning"
	SeverityAdvisory   Severity = "advisory"
	SeverityNotChecked Severity = "not_checked"
)

// Finding is one remark of one lint check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Path     string   `json:"path"`
	Line     int      `json:"line"` // from 1; 0 for the whole file
	Location string   `json:"location"`
	Evidence string   `json:"evidence"`
}
