package runner

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

// A survey is what can be told about a command's runners without running it.
type survey struct {
	plan     *shell.Plan
	possible []Runner        // those that it, or any script or recipe that it uses, may start
	expected map[string]bool // those that it plainly starts: their silence means that no test ran
	hidden   map[Runner]bool // those called in files, which cannot be edited
	opaque   bool            // it runs a program that might start an interpreter
}

// inert lists programs that never start a test runner.
var inert = strings.Fields(
	": [ cat cd cp diff echo exit false grep head ls mkdir mv printf pwd rm set sleep tail tee test touch true")

func surveyScript(script string, tree fs.FS, root string) survey {
	s := survey{expected: map[string]bool{}, hidden: map[Runner]bool{}}
	s.plan = shell.Follow(script, tree, root, func(script *shell.Script) bool {
		r, _ := runnerOf(*script.Caller)
		return r == nil || script.Origin != shell.InFile // a runner's own launcher tells nothing more
	})
	for _, step := range s.plan.Steps {
		r, sure := runnerOf(step)
		_, interpreted := r.(hooker)
		s.opaque = s.opaque || interpreted || r == nil && !slices.Contains(inert, step.Args[0])
		if r == nil {
			continue
		}
		if !slices.Contains(s.possible, r) {
			s.possible = append(s.possible, r)
		}
		s.hidden[r] = s.hidden[r] || step.In.Origin != shell.InCommand
		// Of a file, only a part may run.
		if sure && !slices.ContainsFunc(step.Chain(), func(s shell.Step) bool { return s.In.Origin > shell.InPackage }) {
			s.expected[r.Name()] = true
		}
	}
	return s
}
