package pipeline

import (
	"cmp"
	"errors"

	"github.com/patchwinnow/winnow/internal/checker"
	"github.com/patchwinnow/winnow/internal/lint"
)

// addCheckers has the linter run the checkers that were asked for, in sandboxes like those of the tests.
func (p *preparer) addCheckers() (end func(), err error) {
	s := p.settings
	if len(s.Checkers) == 0 {
		return func() {}, nil
	} else if s.image != nil {
		return nil, errors.New("--checker runs on this machine, so it cannot go with an image")
	}
	runner, err := checker.New(checker.Options{
		Names: s.Checkers, Timeout: cmp.Or(s.Timeout, DefaultTimeout), Memory: s.Memory, Jobs: s.Jobs, Env: s.env,
		Sandbox: newSandboxes(s, p.subject).options,
		Say:     func(line string) { p.ledger.say(Progress{Message: "checker: " + line}) },
	})
	if err != nil {
		return nil, err
	}
	p.linter.Checks = append(p.linter.Checks, lint.CheckerCheck(runner))
	return func() { _ = runner.Close() }, nil // gc reclaims what is left
}
