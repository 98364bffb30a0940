// Package checker runs a project's own compiler or type checker in a sandbox, on a change and on its base,
// and keeps what is new.
package checker

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/lint"
)

// Auto chooses a checker for each language that a change touches.
const Auto = "auto"

// tools lists the checkers. Of those for one language, Auto takes the first that is set up, or else the first that is installed.
var tools = []*tool{&goVet, &tsc, &pyright, &mypy, &cargoCheck}

// tool is one checker.
type tool struct {
	name     string // for --checker
	program  string
	language *language
	// settings are the files that hold nothing but its settings; sections, how a shared file starts them.
	settings []string
	sections map[string]string
	// identity prints its version on one line, then whatever else outside the repository decides its answer.
	identity func(j job) string
	// script checks the project, from the project's folder.
	script func(j job, files *view) string
	read   func(exitCode int, stdout, stderr string) outcome
}

// language says which files concern a checker, and where their project starts.
type language struct {
	name       string
	extensions []string
	manifests  []string // one of these marks a project's folder
	inputs     []string // other files that are no source, and can break it
	anywhere   bool     // without a manifest, the repository is the project
}

// outcome is what one run of a checker said.
type outcome struct {
	Diagnostics []diagnostic
	// Halted says that it did not get to check the code. Any diagnostics say what stopped it.
	Halted bool
	// checked lists the files that it read, where it tells.
	checked []string
	failure string // how a halted run ended
}

type diagnostic struct {
	lint.Diagnostic
	// Hides says that the checker skips other code because of it.
	Hides bool
	// Uninstalled says that a package is missing, which is the same fault wherever it is imported.
	Uninstalled bool
}

func newDiagnostic(file string, line, column int, code, message string) diagnostic {
	return diagnostic{Diagnostic: lint.Diagnostic{Path: file, Line: line, Column: column, Code: code, Message: message}}
}

// ended completes an outcome by the usual rule: a checker exits with 0, or with one of its own codes and a complaint.
func (o outcome) ended(exitCode int, complaining ...int) outcome {
	o.Halted = o.Halted || exitCode != 0 && (!slices.Contains(complaining, exitCode) || len(o.Diagnostics) == 0)
	return o
}

// explain adds a line to the last message.
func (o *outcome) explain(line string) {
	if n := len(o.Diagnostics); n > 0 {
		o.Diagnostics[n-1].Message += "\n" + strings.TrimSpace(line)
	}
}

// Names lists the checkers that can be asked for.
func Names() (names []string) {
	for _, t := range tools {
		names = append(names, t.name)
	}
	return names
}

func selectTools(names []string) ([]*tool, error) {
	if slices.Equal(names, []string{Auto}) {
		return tools, nil
	}
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no checker %q; give %s alone, or choose from %s", name, Auto, strings.Join(Names(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return !slices.Contains(names, t.name) }), nil
}

func (l *language) isSource(name string) bool { return slices.Contains(l.extensions, path.Ext(name)) }

func (l *language) concerns(name string) bool {
	return l.isSource(name) || slices.Contains(l.manifests, path.Base(name)) || slices.Contains(l.inputs, path.Base(name))
}

func (t *tool) isSetUp(files *view, dir string) bool {
	for name, section := range t.sections {
		if strings.Contains(files.text(path.Join(dir, name)), section) {
			return true
		}
	}
	return files.hasAny(dir, t.settings...)
}
