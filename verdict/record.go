// Package verdict reads, writes and ranks winnow's verdict files. It needs no
// cgo and no other part of winnow, so any harness can import it.
package verdict

import "strings"

// FormatVersion is the version of the files that this package writes. A file
// from agentless-mcp has none, and reads as version 0.
const FormatVersion = 1

// File is one validation: enough to rank, report and resume it.
type File struct {
	Run        Run
	Candidates []Candidate // in index order
	End        *End        // nil when the run did not finish, and in version 0
}

// Status is the result of a stage or a command. The zero value is not a pass.
type Status string

// The statuses of a stage.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Timeout      Status = "timeout"
	Error        Status = "error" // the command could not start
	NotEvaluated Status = "not_evaluated"
)

// Baseline says whether the tests can judge candidates.
type Baseline string

// The states of the baseline.
const (
	BaselineOK         Baseline = "ok"
	BaselineUnverified Baseline = "unverified"
)

// ReproVerdict says what a reproduction command did at the base.
type ReproVerdict string

// Only Reproduces makes a command count.
const (
	ReproNotGiven     ReproVerdict = "not_given"
	Reproduces        ReproVerdict = "reproduces"
	DoesNotReproduce  ReproVerdict = "does_not_reproduce"
	ReproUnrunnable   ReproVerdict = "unrunnable"
	ReproNotEvaluated ReproVerdict = "not_evaluated"
)

// Run is the first record: what was asked, and what the base did.
type Run struct {
	Receipt              Receipt      `json:"receipt"`
	TestCmd              string       `json:"test_cmd"`
	ReproCmd             *string      `json:"repro_cmd"` // the first of Reproductions
	Timeout              int          `json:"timeout"`   // seconds
	Jobs                 int          `json:"jobs"`
	Candidates           int          `json:"candidates"`
	Baseline             Baseline     `json:"baseline"`
	BaselineDetail       string       `json:"baseline_detail"`
	RepeatBaseline       int          `json:"repeat_baseline"`
	BaselineFailures     int          `json:"baseline_failures"`
	FlakyBaseline        bool         `json:"flaky_baseline"`
	BudgetTruncated      bool         `json:"budget_truncated"`
	ReproVerdict         ReproVerdict `json:"repro_verdict"`
	ReproValid           bool         `json:"repro_valid"`
	AllowTestConfigEdits bool         `json:"allow_test_config_edits"`
	BaselineRun          *Command     `json:"baseline_run"`
	ReproBaselineRun     *Command     `json:"repro_baseline_run"`

	FormatVersion  int    `json:"format_version"`
	Winnow         string `json:"winnow,omitempty"` // the version that wrote the file
	Instance       string `json:"instance_id,omitempty"`
	Base           string `json:"base,omitempty"` // the full commit id
	AllowTestEdits bool   `json:"allow_test_edits"`
	NoTests        bool   `json:"no_tests,omitempty"`
	UntilDecided   bool   `json:"until_decided,omitempty"`
	Sandbox        string `json:"sandbox,omitempty"`
	SandboxNote    string `json:"sandbox_note,omitempty"` // why the overlay was not used
	Canary         Canary `json:"canary,omitempty"`
	// LintFailOn are the severities that reject a candidate, as an error always does.
	LintFailOn []Severity `json:"lint_fail_on,omitempty"`
	// Settings are what a resumed run must share with this one.
	Settings      map[string]string `json:"settings,omitempty"`
	Warnings      []string          `json:"warnings,omitempty"`
	BaselineTests *Tests            `json:"baseline_tests,omitempty"` // nil without per-test results
	Reproductions []Reproduction    `json:"reproductions,omitempty"`
	RivalTests    []RivalTests      `json:"rival_tests,omitempty"`
}

// Canary says whether the tests were seen to load any candidate's change.
type Canary string

// CanaryBlind means that the tests do not run the patched code.
const (
	CanarySeen  Canary = "seen"
	CanaryBlind Canary = "blind"
)

// Receipt says which repository an answer is about.
type Receipt struct {
	Repo  string `json:"repo"`
	Head  string `json:"head"`
	Tree  string `json:"tree"`
	Dirty int    `json:"dirty"`
	Cache string `json:"cache"`
	Note  string `json:"note"`
}

// Command is one run of one command.
type Command struct {
	Status     Status  `json:"status"`
	ExitCode   *int    `json:"exit_code"` // nil after a time-out
	Duration   float64 `json:"duration"`  // seconds
	StdoutTail string  `json:"stdout_tail"`
	StderrTail string  `json:"stderr_tail"`
}

// Reproduction is one reproduction command and what it did at the base.
type Reproduction struct {
	Name      string       `json:"name"`
	Cmd       string       `json:"cmd"`
	Markers   bool         `json:"markers,omitempty"`
	Files     []string     `json:"files,omitempty"`      // supplied by the caller
	OwnReport bool         `json:"own_report,omitempty"` // its results were detected, not read as the suite's are
	Verdict   ReproVerdict `json:"verdict"`
	Detail    string       `json:"detail"`
	Run       *Command     `json:"run,omitempty"`
	Tests     *Tests       `json:"tests,omitempty"`
	// Excused are tests that fail even without the supplied files, and so say nothing about the bug.
	Excused []string `json:"excused,omitempty"`
}

// Candidate is the verdict on one patch.
type Candidate struct {
	ID              string  `json:"id"`
	Index           int     `json:"index"`
	Apply           Apply   `json:"apply"`
	Regression      Status  `json:"regression"`
	Reproduction    *Status `json:"reproduction"` // Passed only if every valid reproduction passed
	EquivalenceKey  *string `json:"equivalence_key"`
	Duration        float64 `json:"duration"` // seconds; 0 when another candidate's run was reused
	BudgetTruncated bool    `json:"budget_truncated"`
	Tails           *Tails  `json:"tails,omitempty"`
	ExecutionGroup  string  `json:"execution_group,omitempty"`
	ExecutedAs      string  `json:"executed_as,omitempty"`

	// Reason says why Regression is not Passed.
	Reason        string        `json:"reason,omitempty"`
	Reach         *Reach        `json:"reach,omitempty"`
	Findings      []Finding     `json:"findings,omitempty"`
	SetAside      []SetAside    `json:"set_aside,omitempty"`
	Tests         *TestChanges  `json:"tests,omitempty"`
	Reproductions []ReproResult `json:"reproductions,omitempty"` // one for each valid reproduction
	Diff          string        `json:"diff,omitempty"`          // exactly what was judged
	Edits         []FileEdit    `json:"edits,omitempty"`
	BlastRadius   *BlastRadius  `json:"blast_radius,omitempty"` // nil where it was not worked out
}

// BlastRadius is what, at the base, depends on the symbols that a candidate touches. It plays no part in the ranking.
type BlastRadius struct {
	Symbols    []string `json:"symbols"` // the ids of the first of them
	Risk       float64  `json:"risk"`    // from 0 to 1
	RiskLevel  string   `json:"risk_level"`
	Dependents int      `json:"dependents"`
	Direct     int      `json:"direct"`
	Files      int      `json:"files"`
	InTests    int      `json:"in_tests"`
}

// ApplyStatus says whether a candidate fitted the base.
type ApplyStatus string

// The results of applying.
const (
	ApplyOK           ApplyStatus = "ok"
	ApplyFailed       ApplyStatus = "failed"
	ApplyNotEvaluated ApplyStatus = "not_evaluated"
)

// Apply is the result of applying a candidate in memory.
type Apply struct {
	Status   ApplyStatus `json:"status"`
	Reasons  []string    `json:"reasons"` // Refusals as sentences
	Format   string      `json:"format,omitempty"`
	Refusals []BlockNote `json:"refusals,omitempty"`
	Repairs  []BlockNote `json:"repairs,omitempty"`
}

// BlockNote is a refusal or a repair of one block or hunk.
type BlockNote struct {
	Block  int    `json:"block"`
	Path   string `json:"path,omitempty"`
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// Tails hold the output of the stages that did not pass.
type Tails struct {
	Regression   *Command `json:"regression,omitempty"`
	Reproduction *Command `json:"reproduction,omitempty"`
}

// SetAside is an edit that was left out, because it could have changed how the candidate is judged.
type SetAside struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Diff   string `json:"diff,omitempty"`
	// Partial says that the file's other edits were judged.
	Partial bool `json:"partial,omitempty"`
}

// MaxListedTests bounds each list of tests in a candidate's verdict.
const MaxListedTests = 100

// TestChanges is how a candidate's per-test results differ from the baseline's.
// The lists are cut short; the counts are whole.
type TestChanges struct {
	Ran               int         `json:"ran"`
	RegressedCount    int         `json:"regressed_count"`
	Regressed         []Regressed `json:"regressed,omitempty"`
	NewlyPassingCount int         `json:"newly_passing_count"`
	NewlyPassing      []string    `json:"newly_passing,omitempty"`
	Flaky             []string    `json:"flaky,omitempty"`   // failed, then passed when the whole command ran again
	Partial           bool        `json:"partial,omitempty"` // only some tests were run
	// Selection is set if the verdict does not rest on a cold run of the whole command.
	Selection *Selection `json:"selection,omitempty"`
}

// Selection says which tests a verdict of a fast run rests on. TestChanges.Ran counts them.
type Selection struct {
	Of    int      `json:"of"`              // the tests of the whole suite
	Tests []string `json:"tests,omitempty"` // the first of those that reach the change; none if all were run
	Warm  bool     `json:"warm,omitempty"`  // the run was forked from a process that had started at the base
}

// Regressed is a test that passed at the base and no longer does.
type Regressed struct {
	Test string `json:"test"`
	Now  string `json:"now"` // failed, skipped, missing, or broken for a file or package that no longer loads
}

// ReproResult is one cell of the candidate-by-reproduction matrix.
type ReproResult struct {
	Name   string   `json:"name"`
	Status Status   `json:"status"`
	Reason string   `json:"reason,omitempty"`
	Fixed  []string `json:"fixed,omitempty"` // tests that failed at the base and now pass
}

// Role is the part that a changed file plays in a patch.
type Role string

// Only RoleCode decides which candidates agree under Consensus.
const (
	RoleCode    Role = "code"
	RoleTest    Role = "test"
	RoleDocs    Role = "docs"
	RoleScratch Role = "scratch" // a new file that nothing else refers to
	RoleLock    Role = "lock"    // what a package manager wrote down; the manifest speaks for it
)

// FileEdit is one file's change in normalised tokens.
type FileEdit struct {
	Path   string      `json:"path"`
	Role   Role        `json:"role"`
	Key    string      `json:"key"`
	Tokens []TokenEdit `json:"tokens,omitempty"` // cut short for a very large change
}

// TokenEdit is a run of tokens that was replaced.
type TokenEdit struct {
	Line    int      `json:"line"` // in the base
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// End is the last record. It marks the file complete.
type End struct {
	Candidates int      `json:"candidates"`
	Duration   float64  `json:"duration"`        // seconds on the clock
	Flaky      []string `json:"flaky,omitempty"` // at the base or under any candidate
	// Seconds is the time spent in each stage, summed over the jobs.
	Seconds map[string]float64 `json:"seconds,omitempty"`
}

// Key is the candidate's vote key, or "" if it has none.
func (c *Candidate) Key() string {
	if c.EquivalenceKey == nil {
		return ""
	}
	return *c.EquivalenceKey
}

// Fixes reports whether the candidate passed every valid reproduction.
func (c *Candidate) Fixes() bool { return c.Reproduction != nil && *c.Reproduction == Passed }

// Runs reports whether the candidate builds, and the suite ran to its end with it, whatever the tests then said.
func (c *Candidate) Runs() bool {
	return c.Regression == Passed || c.Regression == Failed && !c.unbuilt() || c.unseen()
}

// Selected reports whether the verdict rests on selected tests or a warm start, and not on the whole command.
func (c *Candidate) Selected() bool { return c.Tests != nil && c.Tests.Selection != nil }

// unseen reports whether the suite passed with the candidate, but loaded none of its change.
func (c *Candidate) unseen() bool {
	return c.Regression == NotEvaluated && c.Reach != nil && c.Reach.Status == ReachUnseen && strings.HasPrefix(c.Reason, ReasonUnseen)
}

// Broken names the old tests that the candidate breaks, as far as they are listed, or else WholeCommand if it failed.
func (c *Candidate) Broken() (tests []string) {
	if c.Regression == Failed && (c.Tests == nil || len(c.Tests.Regressed) == 0) {
		return []string{WholeCommand}
	} else if c.Tests != nil {
		for _, regressed := range c.Tests.Regressed {
			tests = append(tests, regressed.Test)
		}
	}
	return tests
}
