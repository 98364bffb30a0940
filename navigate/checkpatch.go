package navigate

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/findings"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// CheckPatchRequest asks what a patch would do.
type CheckPatchRequest struct {
	Patch string // in any format
	Base  string // the revision that it applies to; "" is the files on disk
	Limit int    // 20 in each list but the findings
	// Python gives the first syntax error of a Python file, or line 0. Without it, indentation errors are missed.
	Python interface {
		Compile(ctx context.Context, source []byte) (line int, message string, err error)
	}
	PythonIsCertain bool // it is the interpreter that the project uses
}

// PatchCheck is what is known of a patch without running anything. One that does not apply has only Problems.
type PatchCheck struct {
	Answer
	Applies  bool                `json:"applies"`
	Problems []string            `json:"problems"`
	Repairs  []candidates.Repair `json:"repairs"`
	// Findings has a not_checked one for each Python file, if no compiler is given.
	Findings   []verdict.Finding `json:"findings"`
	Changed    []ChangedFile     `json:"changed"`
	Reach      Reach             `json:"reach"`
	Dependents []Dependent       `json:"dependents"`
	Tests      []AffectedTest    `json:"tests"`
	Doubts     []Doubt           `json:"doubts"` // why Tests may lack some
	Omitted    struct {
		Problems   int `json:"problems"`
		Changed    int `json:"changed"`
		Dependents int `json:"dependents"`
		Tests      int `json:"tests"`
	} `json:"omitted"`
}

// CheckPatch applies a patch in memory, lints it, and finds what depends on the symbols that it changes.
func (r *Repo) CheckPatch(ctx context.Context, q CheckPatchRequest) (*PatchCheck, error) {
	if strings.TrimSpace(q.Patch) == "" {
		return nil, errors.New("the patch is empty")
	} else if err := bounded("limit", &q.Limit, 20, 1, maxLimit); err != nil {
		return nil, err
	}
	request := changes.Request{Repo: r.root, Index: r.index, Base: q.Base, Patches: []candidates.Entry{candidates.NewEntry("patch", q.Patch)}}
	return ask(ctx, r, func(v *view) (*PatchCheck, error) {
		set, err := changes.Open(ctx, request)
		if err != nil {
			return nil, err
		}
		defer set.Close()
		change, err := set.Change(0)
		if err != nil {
			return nil, err
		}
		check := &PatchCheck{
			Applies: change.Err() == nil, Problems: []string{}, Repairs: append([]candidates.Repair{}, change.Repairs...),
			Findings: []verdict.Finding{}, Changed: []ChangedFile{}, Dependents: []Dependent{}, Tests: []AffectedTest{}, Doubts: []Doubt{},
		}
		if !check.Applies {
			var cut Limited
			check.Problems, cut = limited(problemsOf(change), q.Limit)
			check.Omitted.Problems = cut.Omitted
			return check, nil
		}
		defer lint.KeepTrees(change.Change)()
		linter := &lint.Linter{Base: set.Base, Checks: lint.Checks(), Unnamed: true, Python: q.Python, PythonIsCertain: q.PythonIsCertain}
		check.Findings = append(check.Findings, linter.Run(ctx, change.Change, change.Gaps...).Findings...)
		c, err := v.changeIn(set, false)
		if err != nil {
			return nil, err
		}
		return check, cmp.Or(check.addReach(ctx, c, q.Limit), c.before.Err(), c.after.Err())
	})
}

// problemsOf prefers the blocks' own outcomes, which show the nearest lines.
func problemsOf(change *changes.Change) (problems []string) {
	for _, failure := range (&candidates.Refusal{Outcomes: change.Outcomes}).Failures() {
		problems = append(problems, failure.String())
	}
	if len(problems) == 0 {
		return []string{change.Err().Error()}
	}
	return problems
}

func (check *PatchCheck) addReach(ctx context.Context, c *changeView, limit int) error {
	a, err := impact.Of(ctx, c.before.Graph)
	if err != nil {
		return err
	}
	edits, cut := limited(c.edits, limit)
	check.Omitted.Changed = cut.Omitted
	for _, edit := range edits {
		file := ChangedFile{edit.Path, edit.Status, []ChangedSymbol{}}
		for _, touch := range edit.Symbols {
			file.Symbols = append(file.Symbols, c.symbol(touch))
		}
		check.Changed = append(check.Changed, file)
	}
	dependents := a.BlastOf(c.edits...)
	check.Dependents, cut = c.before.dependents(a, dependents, limit, nil)
	check.Reach, check.Omitted.Dependents = reachOf(a, dependents), cut.Omitted
	selection, err := a.AffectedTests(ctx, c.edits)
	if err != nil {
		return err
	}
	tests, cut := limited(selection.Tests, limit)
	check.Omitted.Tests = cut.Omitted
	for _, t := range tests {
		check.Tests = append(check.Tests, affectedTest(a, t))
	}
	for _, doubt := range selection.Doubts {
		check.Doubts = append(check.Doubts, Doubt(doubt))
	}
	return nil
}

// Text renders the result.
func (check *PatchCheck) Text() string {
	p := check.newPage()
	if !check.Applies {
		p.line("the patch does not apply")
		for _, problem := range check.Problems {
			p.block("  ", problem)
		}
		p.omitted(check.Omitted.Problems, "problem", "raise limit")
		return p.String()
	}
	p.line("the patch applies; nothing was written or run")
	for _, repair := range check.Repairs {
		p.line("  repaired block %d (%s): %s", repair.Index, repair.Kind, repair.Detail)
	}
	for _, f := range check.Changed {
		p.line("%s %s", f.Status, f.Path)
		for _, s := range f.Symbols {
			p.line("  %s [%s] @%d", s.Status, s.StableID, s.StartLine)
		}
	}
	p.omitted(check.Omitted.Changed, "file", "raise limit")
	p.line("lint: %s", findings.Summary(check.Findings))
	for _, finding := range check.Findings {
		p.block("  ", findings.Describe(finding))
	}
	p.line("%s", check.Reach.summary())
	p.dependents("  ", check.Dependents)
	p.omitted(check.Omitted.Dependents, "dependent", "raise limit")
	p.line("it reaches %s", render.Count(len(check.Tests)+check.Omitted.Tests, "test file"))
	for _, t := range check.Tests {
		p.line("  %s: %s", t.Path, t.Reason)
	}
	p.omitted(check.Omitted.Tests, "file", "raise limit")
	for _, doubt := range check.Doubts {
		p.line("  cannot tell for %s: %s", doubt.Path, doubt.Reason)
	}
	return p.String()
}
