package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/checker"
	"github.com/patchwinnow/winnow/internal/lint"
)

// checkerFlags ask for the project's own compiler or type checker.
type checkerFlags struct{ options checker.Options }

func checkerFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "checker", nil,
		"also run these `CHECKERS` in a sandbox, and report what is new: "+choices(append([]string{checker.Auto}, checker.Names()...)))
}

func (f *checkerFlags) addCheckerFlags(cmd *cobra.Command) {
	checkerFlag(cmd, &f.options.Names)
	cmd.Flags().DurationVar(&f.options.Timeout, "checker-timeout", 10*time.Minute, "the time limit of each run of a checker; 0 is none")
}

// handChecker gives a request the checkers that were asked for, if any. The caller calls release.
func (f *checkerFlags) handChecker(cmd *cobra.Command, request *lint.Request) (release func(), err error) {
	switch err := refuseEmpty(cmd, "checker"); {
	case err != nil:
		return nil, err
	case f.options.Timeout < 0:
		return nil, errors.New("--checker-timeout cannot be negative")
	case len(f.options.Names) == 0 && cmd.Flags().Changed("checker-timeout"):
		return nil, errors.New("--checker-timeout goes only with --checker")
	case len(f.options.Names) == 0:
		return func() {}, nil
	}
	f.options.NoCache = request.NoCache
	f.options.Say = func(line string) { remark(cmd, "checker: %s", line) }
	runner, err := checker.New(f.options)
	if err != nil {
		return nil, err
	}
	request.Checker = runner
	return func() {
		if err := runner.Close(); err != nil {
			remark(cmd, "checker: %v", err)
		}
	}, nil
}
