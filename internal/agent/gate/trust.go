package gate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Trust says where the checks may start programs. Elsewhere only winnow's own lint runs.
type Trust struct {
	Allows func(context.Context, *git.Repo) bool
	// Project is a folder of the repository whose hook this is. Its gate stays shut while its checks cannot run;
	// any other repository never had this gate, and is not held up.
	Project string
}

// AgentProject is the folder in which the agent that runs this hook was started.
func AgentProject() string { return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), ".") }

// Limit puts events under the trust. Without it an event is the user's own request, and runs every check.
func (t Trust) Limit(events []Event) []Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].trust = &t
	}
	return events
}

// vet notes whether the scope's repository is one whose commands may not run.
func (s *scope) vet(ctx context.Context) {
	if s.trust == nil || s.trust.Allows(ctx, s.repo) {
		return
	}
	s.untrusted = fmt.Errorf("not run, as the gate was not installed in this repository; "+
		"the user can read its checks and allow them with `winnow install --repo-root %s`", shell.Quote(s.repo.Root))
	if s.trust.Project != "" {
		project, err := git.Open(ctx, s.trust.Project)
		s.shut = err == nil && project.CommonDir == s.repo.CommonDir
	}
}
