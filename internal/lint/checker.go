package lint

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/verdict"
)

const checkerName = "checker"

// Checker runs a project's own compilers and type checkers. The caller hands one in, since lint starts nothing.
type Checker interface {
	// Check has an entry for each run that it made or could not make. An error means that it broke down.
	// All of the change is applied, but an excused file is no reason to run a checker.
	Check(ctx context.Context, base *changes.Base, change *candidates.Change, excused func(path string) bool) ([]CheckerRun, error)
}

// CheckerRun is what one checker made of a change to one project.
type CheckerRun struct {
	Checker string `json:"name"` // "" if none ran
	Version string `json:"version"`
	Project string `json:"project"` // its folder, from the top of the repository

	New  []Diagnostic  `json:"-"`
	Gaps []changes.Gap `json:"-"`
}

// Diagnostic is a checker's complaint. Its message may have further lines that explain the first.
type Diagnostic struct {
	Path          string
	Line, Column  int
	Code, Message string
}

type checkerDetail struct {
	Checker string `json:"checker"`
	Code    string `json:"code,omitempty"`
	Column  int    `json:"column,omitempty"`
}

// checksWithChecker lets Only name the checker, to run it alone.
func (r Request) checksWithChecker() ([]Check, error) {
	named := slices.Contains(r.Only, checkerName)
	if r.Checker == nil && named {
		return nil, errors.New("--only checker needs --checker")
	} else if r.Checker == nil {
		return r.checks()
	}
	if r.Only = slices.DeleteFunc(slices.Clone(r.Only), func(name string) bool { return name == checkerName }); named && len(r.Only) == 0 {
		return []Check{CheckerCheck(r.Checker)}, nil
	}
	checks, err := r.checks()
	return append(checks, CheckerCheck(r.Checker)), err
}

// CheckerCheck reports what a checker finds in a change and not in its base.
func CheckerCheck(checker Checker) Check {
	return Check{
		Name: checkerName, Doc: "The project's compiler or type checker reports something that it did not at the base.", Input: Pairs,
		run: func(p *pass) {
			runs, err := checker.Check(p.ctx, p.Base, p.change, func(path string) bool {
				return p.leavesOut(path) || p.silencedByPath(checkerName, path)
			})
			if err != nil {
				p.fail(err)
			}
			for _, run := range runs {
				if run.Checker != "" {
					p.checkers = append(p.checkers, run)
				}
				for _, d := range run.New {
					p.reportDiagnostic(run.Checker, d)
				}
				for _, g := range run.Gaps {
					p.leave(gap{checkerName, g.Message, gapDetail{Reason: g.Reason, Fatal: g.Fatal}}, g.Path)
				}
			}
		},
	}
}

func (p *pass) reportDiagnostic(checker string, d Diagnostic) {
	headline, explanation, _ := strings.Cut(d.Message, "\n")
	at := p.sideAt(d.Path)
	if at == nil { // an untouched file, and no check has scanned the repository
		if source, err := fs.ReadFile(p.Base.Files, d.Path); err == nil {
			at = p.newSide(d.Path, source)
		}
	}
	p.reportAt(at, finding{
		severity: verdict.SeverityWarning, path: d.Path, line: int32(d.Line),
		message: strings.TrimSpace(checker+" "+d.Code) + ": " + headline, evidence: explanation,
		detail: checkerDetail{checker, d.Code, d.Column},
	})
}
