package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/sources"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/lint/findings"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

const jsonFormat findings.Format = "json"

type lintFlags struct {
	lint.Request
	checkerFlags
	pool                  []string
	instance, diff, after string
	python, format        string
	preset                string
	failOn                []verdict.Severity
	asJSON                bool
}

func lintCommands() []*cobra.Command {
	var f lintFlags
	cmd := &cobra.Command{
		Use:   "lint",
		Short: "Check a change for the mistakes that models make",
		Long:  lintHelp(),
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.pool, "candidates", nil,
		"a `SOURCE` of patches, as for validate (repeatable)")
	flags.StringVar(&f.instance, "instance", "", "the instance to take from a predictions file")
	flags.StringVar(&f.diff, "diff", "", "a diff, or mail from git format-patch; - is stdin")
	flags.StringVar(&f.Base, "base", "", "the revision that --diff or --candidates applies to (default: the files on disk)")
	flags.StringVar(&f.Since, "since", "",
		"compare the merge base of `REV` and HEAD with the files on disk, untracked ones included; A...B ends at the commit B")
	flags.BoolVar(&f.Staged, "staged", false, "compare HEAD with what is staged")
	flags.StringVar(&f.Path, "path", "", "the file whose whole new text is in --after")
	flags.StringVar(&f.after, "after", "", "the `FILE` that holds the new text of --path; - is stdin")
	flags.StringVar(&f.preset, "preset", "", "ci: run every check by the base's settings, and exit 3 only on what is very likely broken")
	flags.StringSliceVar(&f.Only, "only", nil, "run these `CHECKS`, or all")
	flags.Var((*severitiesValue)(&f.failOn), "fail-on", "exit 3 on a finding of these severities: error, warning, advisory, not_checked")
	flags.StringVar(&f.format, "format", "text", choices(append(findings.Formats(), jsonFormat)))
	flags.StringVar(&f.Repo, "repo", "", "the folder that paths start from (default: the top of the repository around the working folder)")
	flags.StringVar(&f.python, "python", "", "the interpreter that checks Python syntax (default: python3)")
	flags.BoolVar(&f.NoCache, "no-cache", false, "neither read nor write the stored index")
	f.addCheckerFlags(cmd)
	jsonFlag(cmd, &f.asJSON)
	modes := []string{"candidates", "diff", "path", "since", "staged"}
	cmd.MarkFlagsOneRequired(modes...)
	cmd.MarkFlagsMutuallyExclusive(modes...)
	cmd.MarkFlagsRequiredTogether("path", "after")
	return []*cobra.Command{cmd}
}

func lintHelp() string {
	var b strings.Builder
	b.WriteString("Check a change for the mistakes that models make.\n\n" +
		"--preset ci, --diff and --candidates run every check. Otherwise --since, --staged\n" +
		"and --path run complexity_delta and contract_drift, unless --only names others.\n\nChecks:")
	for _, check := range lint.Checks() {
		fmt.Fprintf(&b, "\n  %-20s %s", check.Name, check.Doc)
	}
	return b.String()
}

func (f *lintFlags) run(cmd *cobra.Command) error {
	format, err := f.chosenFormat(cmd)
	if err = cmp.Or(err, refuseEmpty(cmd, "candidates", "diff", "path", "after", "since", "base", "only", "preset")); err != nil {
		return err
	}
	if err := f.applyPreset(); err != nil {
		return err
	}
	if err := f.readInput(cmd); err != nil {
		return err
	}
	compiler, err := compilers.NewPool(f.python)
	if err != nil {
		return err
	} else if compiler != nil {
		defer compiler.Close()
		f.Python, f.PythonIsCertain = compiler, f.python != ""
	}
	release, err := f.handChecker(cmd, &f.Request)
	if err != nil {
		return err
	}
	defer release()
	f.WantReceipt, f.Observe = format == jsonFormat, format == jsonFormat
	report, err := lint.Run(cmd.Context(), f.Request)
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		if len(f.failOn) > 0 && config.IsUnreadable(warning) {
			return fmt.Errorf("--fail-on needs its settings, and %s", warning)
		}
		remark(cmd, "config: %s", warning)
	}
	if len(f.Only) == 0 && !f.CI && (f.Since != "" || f.Staged) && format != jsonFormat {
		remark(cmd, "only complexity_delta and contract_drift ran; --only all runs every check")
	}
	if format == jsonFormat {
		err = textio.WriteJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.Findings(f.failOn).Write(cmd.OutOrStdout(), format)
	}
	if err == nil && report.Fails(f.failOn) {
		return exitWith(exitFindings)
	}
	return err
}

// applyPreset also has every gate, with a preset or without, take its settings from the base.
func (f *lintFlags) applyPreset() error {
	switch f.preset {
	case "":
	case "ci":
		f.CI, f.failOn = true, append(f.failOn, verdict.SeverityWarning)
	default:
		return fmt.Errorf("--preset must be ci, not %q", f.preset)
	}
	f.BaseSettings = len(f.failOn) > 0
	return nil
}

func (f *lintFlags) chosenFormat(cmd *cobra.Command) (findings.Format, error) {
	format, known := findings.Format(f.format), append(findings.Formats(), jsonFormat)
	switch {
	case !slices.Contains(known, format):
		return "", fmt.Errorf("--format must be one of %s, not %q", choices(known), format)
	case f.asJSON && cmd.Flags().Changed("format") && format != jsonFormat:
		return "", fmt.Errorf("--json cannot go with --format %s", format)
	case f.asJSON:
		return jsonFormat, nil
	}
	return format, nil
}

// refuseEmpty catches a script's unset variable, which would otherwise turn a gate off.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && (flag.Value.String() == "" || flag.Value.String() == "[]") {
			return fmt.Errorf("--%s was given an empty value", name)
		}
	}
	return nil
}

func (f *lintFlags) readInput(cmd *cobra.Command) (err error) {
	switch {
	case f.instance != "" && len(f.pool) == 0:
		return errors.New("--instance goes only with --candidates")
	case len(f.pool) > 0:
		var pool sources.Pool
		pool, err = loadSources(cmd.Context(), cmd, sources.Request{Repo: f.Repo, Names: f.pool, Base: f.Base, Instance: f.instance})
		f.Patches, f.Base = pool.Entries, cmp.Or(pool.Base, f.Base)
	case f.diff != "":
		f.DiffID = cmp.Or(strings.TrimSuffix(filepath.Base(f.diff), filepath.Ext(f.diff)), f.diff)
		if f.Diff, err = readUpTo(cmd, f.diff, candidates.MaxBytes); f.diff == "-" {
			f.DiffID = "stdin"
		}
	case f.Path != "":
		f.After, err = readUpTo(cmd, f.after, changes.MaxEditBytes)
	case f.Staged:
		f.IndexFile = os.Getenv("GIT_INDEX_FILE")
	}
	return err
}

// readUpTo reads one byte past the limit, so that the reader's caller can tell that it was passed.
func readUpTo(cmd *cobra.Command, path string, limit int64) ([]byte, error) {
	in, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(io.LimitReader(in, limit+1))
}
