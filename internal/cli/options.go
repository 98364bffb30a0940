package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

// optionFlags are the flags that validate and batch share.
func optionFlags(flags *pflag.FlagSet, o *pipeline.Options) {
	flags.Var(&positive{&o.Jobs}, "jobs", "commands to run at once (default: the number of cores)")
	flags.Var((*secondsValue)(&o.Timeout), "timeout", "limit for each command (default: 300 at the base, scaled from there for candidates)")
	flags.Var((*secondsValue)(&o.RunTimeout), "run-timeout", "limit for one pool's whole run; the rest is not_evaluated")
	flags.Var((*sizeValue)(&o.Memory), "memory", "memory cap for each command, such as 2G")
	flags.IntVar(&o.Retries, "retries", 1, "reruns before a failure is blamed on a candidate")
	flags.Var(&positive{&o.RepeatBaseline}, "repeat-baseline", "run the baseline this often, to find flaky tests (default 1)")
	flags.Var(&positive{&o.NearestTests}, "nearest-tests", "test files that each change adds to {tests}, nearest first (default 5)")
	flags.BoolVar(&o.BlastRadius, "blast-radius", false, "give verdicts a blast radius even in a repository with over 4 MiB of code")
	flags.StringVar(&o.Report, "report", "auto", "per-test results: auto, junit:GLOB, tap, go-json or none")
	flags.StringVar(&o.Python, "python", "", "the interpreter that checks Python syntax (default: the test command's)")
	flags.Var((*severitiesValue)(&o.LintFailOn), "lint-fail-on", "keep a candidate from its tests for a lint finding of these severities: warning, advisory, not_checked")
	flags.StringArrayVar(&o.PassEnv, "pass-env", nil, "pass the variable `NAME` on, besides PATH, HOME, LANG and TMPDIR (repeatable)")
	flags.StringVar((*string)(&o.Sandbox), "sandbox", "auto", "auto, worktree or overlay")
	flags.StringArrayVar(&o.Carry, "carry", nil, "bring ignored files that match `GLOB` into the sandboxes (repeatable)")
	flags.StringArrayVar(&o.Share, "share", nil, "let commands really write to `PATH`, outside their sandbox (repeatable)")
	flags.BoolVar(&o.IsolateNet, "isolate-net", false, "give each command its own loopback and no other network")
	flags.StringArrayVar(&o.Protect, "protect", nil, "set aside candidates' edits to files that match `GLOB` too (repeatable)")
	flags.BoolVar(&o.AllowTestEdits, "allow-test-edits", false, "let candidates change test files and the commands' scripts")
	flags.BoolVar(&o.AllowTestConfigEdits, "allow-test-config-edits", false, "let candidates change runner configuration, such as conftest.py")
	flags.BoolVar(&o.AlwaysRepro, "always-repro", false, "run the reproductions even for a candidate that hangs or does not build")
	flags.BoolVar(&o.NoRivals, "no-rivals", false, "do not try the candidates' own tests on the base and on each other")
	flags.BoolVar(&o.NoCanary, "no-canary", false, "do not watch what of a patch the tests run, and judge one that they never load")
	flags.BoolVar(&o.NoTests, "no-tests", false, "apply, deduplicate and lint only")
	flags.BoolVar(&o.UntilDecided, "until-decided", false, "stop once no untested candidate can change the ladder's winner")
	flags.BoolVar(&o.FailEarly, "fail-early", false, "first try the tests that other candidates failed; lists of regressed tests are then partial")
	flags.BoolVar(&o.Fast, "fast", false, "run only the tests that each change reaches, starting warm where possible; confirm the winner with all")
	flags.BoolVar(&o.Resume, "resume", false, "keep the verdicts already written, and run only what is missing or changed")
}

// positive is a count whose zero means that it was not given.
type positive struct{ value *int }

func (*positive) Type() string     { return "N" }
func (p *positive) String() string { return strconv.Itoa(*p.value) }
func (p *positive) Set(text string) (err error) {
	if *p.value, err = strconv.Atoi(text); err != nil || *p.value < 1 {
		return errors.New("expected a whole number from 1")
	}
	return nil
}

// severitiesValue takes a list with commas, and may be repeated.
type severitiesValue []verdict.Severity

func (*severitiesValue) Type() string     { return "SEVERITIES" }
func (s *severitiesValue) String() string { return choices(*s) }
func (s *severitiesValue) Set(text string) error {
	severities, err := lint.Severities(strings.Split(text, ","))
	*s = append(*s, severities...)
	return err
}

// secondsValue takes a number of seconds, or a duration such as 5m.
type secondsValue time.Duration

func (*secondsValue) Type() string { return "SECONDS" }
func (s *secondsValue) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'f', -1, 64)
}
func (s *secondsValue) Set(text string) error {
	duration, err := time.ParseDuration(text + "s")
	if strings.Trim(text, "0123456789.") != "" {
		duration, err = time.ParseDuration(text)
	}
	if err != nil || duration <= 0 {
		return errors.New("expected a positive number of seconds, or a duration such as 5m")
	}
	*s = secondsValue(duration)
	return nil
}

// sizeValue takes bytes, or a size such as 512M, where units count in 1024s as in docker.
type sizeValue int64

func (*sizeValue) Type() string     { return "SIZE" }
func (s *sizeValue) String() string { return strconv.FormatInt(int64(*s), 10) }
func (s *sizeValue) Set(text string) error {
	if text = strings.TrimRight(strings.ToUpper(text), "IB"); strings.TrimRight(text, "KMGT") != text {
		text += "iB"
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1<<20 || size > math.MaxInt64 {
		return errors.New("expected a size of at least 1M, such as 512M or 2G")
	}
	*s = sizeValue(size)
	return nil
}
