package candidates

import (
	"fmt"
	"strings"
)

// Status says what became of one block or hunk.
type Status string

// Every status but Applied refuses the candidate.
const (
	Applied        Status = "applied"
	NotFound       Status = "not_found"
	Ambiguous      Status = "ambiguous"
	Overlapping    Status = "overlapping"
	AlreadyApplied Status = "already_applied"
	AlreadyExists  Status = "already_exists"
	NoSuchFile     Status = "no_such_file"
	NoAnchor       Status = "no_anchor"
	NoData         Status = "no_data"
	UnsafePath     Status = "unsafe_path"
	Unreadable     Status = "unreadable"
	Unsupported    Status = "unsupported"
	Malformed      Status = "malformed"
	Truncated      Status = "truncated"
	Empty          Status = "empty"
	TooLarge       Status = "too_large"
)

// Outcome is the fate of one block, hunk or file operation.
type Outcome struct {
	Index   int    `json:"index"` // its position in the candidate, from 0
	Path    string `json:"path"`
	Status  Status `json:"status"`
	Reason  string `json:"reason"`
	Matches int    `json:"matches"`
	// Nearest is the part of the file most like the text that was not found.
	Nearest []Line `json:"nearest,omitempty"`
}

// Line is a line of a file, numbered from 1.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// String names the block, file and reason, with any nearest lines below.
func (o Outcome) String() string {
	var b strings.Builder
	path := o.Path
	if path == "" {
		path = "no path"
	}
	fmt.Fprintf(&b, "block %d (%s) %s: %s", o.Index, path, o.Status, o.Reason)
	if len(o.Nearest) > 0 {
		b.WriteString("; the nearest lines are:")
	}
	for _, line := range o.Nearest {
		fmt.Fprintf(&b, "\n%6d | %s", line.Number, line.Text)
	}
	return b.String()
}

// Refusal is the error for a candidate that cannot be applied.
type Refusal struct {
	// Outcomes has every block that was tried, those that would have applied included. Trying stops at 100 failures.
	Outcomes []Outcome
}

// Failures are the outcomes that caused the refusal.
func (r *Refusal) Failures() []Outcome {
	var failures []Outcome
	for _, o := range r.Outcomes {
		if o.Status != Applied {
			failures = append(failures, o)
		}
	}
	return failures
}

func (r *Refusal) Error() string {
	var lines []string
	for _, o := range r.Failures() {
		lines = append(lines, o.String())
	}
	return strings.Join(lines, "\n")
}

// RepairKind names a way in which a candidate was not taken literally.
type RepairKind string

const (
	repairRecounted      RepairKind = "recounted"
	repairOffset         RepairKind = "offset"
	repairLineEndings    RepairKind = "line_endings"
	repairTrailingSpace  RepairKind = "trailing_whitespace"
	repairIndentation    RepairKind = "indentation"
	repairBlankLines     RepairKind = "blank_lines"
	repairElision        RepairKind = "elision"
	repairDivider        RepairKind = "divider"
	repairFinalNewline   RepairKind = "final_newline"
	repairPath           RepairKind = "path"
	repairAnchor         RepairKind = "anchor"
	repairBinaryStub     RepairKind = "binary_stub"
	repairGitlink        RepairKind = "gitlink"
	repairReasoning      RepairKind = "reasoning"
	repairIgnoredText    RepairKind = "ignored_text"
	repairContextPrefix  RepairKind = "context_prefix"
	repairRepeated       RepairKind = "repeated"
	repairTerminalColour RepairKind = "colour"
)

// Repair records one departure from the candidate's literal text.
type Repair struct {
	Index  int        `json:"index"`
	Path   string     `json:"path,omitempty"`
	Kind   RepairKind `json:"kind"`
	Detail string     `json:"detail"`
}

// LeavesOutFile reports whether the repair is that of a file whose content the diff lacks.
func (r Repair) LeavesOutFile() bool {
	detail, isStub := stubDetails[r.Kind]
	return isStub && strings.HasPrefix(r.Detail, detail)
}

// fault is why one block failed, before it is tied to an index and a path.
type fault struct {
	status  Status
	reason  string
	matches int
	nearest []Line
}

func faultf(status Status, format string, args ...any) *fault {
	return &fault{status: status, reason: fmt.Sprintf(format, args...)}
}
