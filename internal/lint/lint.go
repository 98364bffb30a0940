// Package lint checks a change in memory. A check is a value that sees the
// files before and after and reports findings; it opens and prints nothing.
package lint

import (
	"context"
	"fmt"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/verdict"
)

// Check is one kind of finding.
type Check struct {
	Name string
	Doc  string
	run  func(*pass)
}

// Checks lists every check.
func Checks() []Check { return []Check{syntaxCheck} }

// Linter runs the checks on changes to one base. It is safe for concurrent use.
type Linter struct {
	// Python is the outside compiler, if the caller allows one.
	Python Compiler
	// PythonIsCertain says that it is the interpreter that the tests use.
	PythonIsCertain bool

	baseErrors sync.Map // path to func() parsed
	statements sync.Map // path to func() []int
}

// Compiler finds the first syntax error in a source file. It returns line 0 and
// no message for a good file, and an error when it cannot tell.
type Compiler interface {
	Compile(ctx context.Context, source []byte) (line int, message string, err error)
}

type pass struct {
	*Linter
	ctx      context.Context
	change   *candidates.Change
	check    string
	findings []verdict.Finding
}

func (p *pass) report(severity verdict.Severity, path string, line int, message, evidence string) {
	location := path
	if line > 0 {
		location = fmt.Sprintf("%s:%d", path, line)
	}
	p.findings = append(p.findings, verdict.Finding{
		Check: p.check, Severity: severity, Message: message, Path: path, Line: line, Location: location, Evidence: evidence,
	})
}

// Run returns the findings of every check, in a fixed order.
func (l *Linter) Run(ctx context.Context, change *candidates.Change) []verdict.Finding {
	p := &pass{Linter: l, ctx: ctx, change: change}
	for _, check := range Checks() {
		p.check = check.Name
		check.run(p)
	}
	return p.findings
}
