package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/proc"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	defaultTimeout = 120 * time.Second
	maxFindings    = 50
	// The end of a failed command's output is reported within both limits.
	tailLines, tailBytes = 40, 4000
	maxOutputBytes       = 16 << 20
	schemaVersion        = 2
	filesVariable        = "WINNOW_FILES"
)

// A job is one run of one check.
type job struct {
	Check
	scope   *scope
	config  *Config
	files   []string
	scratch string
	tree    *sandbox.Tree // nil in the working tree
	note    string
}

// inputs names whatever can make this run differ from another run of the same check.
func (j *job) inputs() []string {
	switch s := j.Source; {
	case s.Type == "pytest", s.Type == "cargo", s.Type == "go":
		return nil
	case s.Type == "shell" && !strings.Contains(s.Command, "WINNOW_"):
		return []string{j.scope.base}
	}
	return append([]string{string(j.scope.trigger), j.scope.base, j.scope.tip}, j.files...)
}

func (j *job) run(ctx context.Context) Result {
	limit := j.timeout()
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := j.judge(timed)
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		result = j.failure("it had not finished at the gate's deadline", err)
	case errors.Is(timed.Err(), context.DeadlineExceeded):
		result = j.failure("timed out after "+limit.String(), err)
	default:
		rule := j.rule()
		if j.Source.Type == "plugin" {
			rule = "klasp::plugin"
		}
		result = Result{Outcome: Warn, degraded: err, Findings: []verdict.Finding{{Check: rule, Severity: verdict.SeverityNotChecked, Message: err.Error()}}}
	}
	result.Name, result.Source, result.Trigger, result.Config = j.Name, j.Source.label(), j.scope.trigger, moved(j.config.Path, j.scope.repo.Root, "")
	result.note = j.note
	result.Findings = capped(result.Findings, j.rule())
	for i := range result.Findings {
		if f := &result.Findings[i]; f.Evidence == "" {
			f.Message, f.Evidence, _ = strings.Cut(f.Message, "\n")
		}
	}
	return result
}

func (j *job) judge(ctx context.Context) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if why := j.scope.untrusted; why != nil && j.Source.Type != "lint" {
		if j.scope.shut {
			return j.failure(why.Error(), nil), nil
		}
		return Result{}, why
	}
	if why := j.scope.lost; why != nil {
		return j.failure(why.Error(), nil), nil
	}
	if j.scratch, err = os.MkdirTemp("", "winnow-gate-"); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(j.scratch)
	if why := j.place(ctx); why != nil {
		return j.failure(why.Error(), nil), ctx.Err()
	}
	if j.tree != nil {
		defer func() { _ = j.tree.Release() }() // the result stands
	}
	if info, _ := os.Stat(j.reach(j.dir())); info == nil || !info.IsDir() {
		return j.failure(j.dir()+" is not a folder", nil), nil
	}
	var list strings.Builder
	for _, file := range j.presentFiles() {
		list.WriteString(file + "\n")
	}
	if _, err := j.scratchFile("files", list.String()); err != nil {
		return Result{}, err
	}
	return sourceKinds()[j.Source.Type].run(j, ctx)
}

func (j *job) timeout() time.Duration {
	limit := defaultTimeout
	if j.TimeoutSecs != nil {
		limit = time.Duration(*j.TimeoutSecs) * time.Second
	}
	if j.Source.Type == "plugin" && (j.TimeoutSecs == nil || os.Getenv(pluginTimeoutVariable) != "") {
		return pluginTimeout()
	}
	return limit
}

func (j *job) rule() string { return j.Source.Type + ":" + j.Name }

func (j *job) dir() string {
	return moved(j.Folder(j.config, j.scope.repo.Root), j.scope.repo.Root, j.root())
}

// relative turns a path that the check printed into one from the repository's root.
func (j *job) relative(path string) string {
	if path == "" {
		return ""
	}
	return moved(within(j.dir(), path), j.root(), "")
}

// presentFiles lists the job's files that exist, relative to where it runs.
func (j *job) presentFiles() (present []string) {
	for _, file := range j.files {
		file = filepath.Join(j.root(), file)
		if _, err := os.Lstat(j.reach(file)); err == nil {
			file, _ = filepath.Rel(j.dir(), file) // both are absolute
			present = append(present, file)
		}
	}
	return present
}

func (j *job) scratchFile(name, content string) (string, error) {
	path := filepath.Join(j.scratch, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

// environment drops what git sets for its hooks: with it, a test that makes a repository would write to the user's.
func (j *job) environment() []string {
	own := []string{
		"KLASP_BASE_REF=" + j.scope.base, "KLASP_PROJECT_DIR=" + j.root(), fmt.Sprint("KLASP_GATE_SCHEMA=", schemaVersion),
		"WINNOW_TRIGGER=" + string(j.scope.trigger), filesVariable + "=" + filepath.Join(j.scratch, "files"), "PWD=" + j.dir(),
	}
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return hasWord("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR", name) ||
			slices.ContainsFunc(own, func(o string) bool { return strings.HasPrefix(o, name+"=") })
	}), own...)
}

// A command is a script for sh.
type command struct {
	script, dir    string
	env            []string
	tree           *sandbox.Tree // where it runs, if not in the working tree
	stdout, stderr io.Writer     // optional; they get the whole streams
}

// An ending is how a command ended, and the last of what it wrote.
type ending struct {
	proc.Exit
	output string
}

func (e ending) ok() bool { return e.Code == 0 }

func (e ending) String() string {
	if e.Signal != "" {
		return withOutput("killed by "+e.Signal, e.output)
	}
	return withOutput(fmt.Sprint("exit code ", e.Code), e.output)
}

// unfinished is the error of a command that was stopped.
type unfinished struct {
	error
	output string
}

func (c command) run(ctx context.Context) (ending, error) {
	var tail proc.Tail
	tee := func(w io.Writer) io.Writer {
		if w == nil {
			return &tail
		}
		return io.MultiWriter(&tail, w)
	}
	exit, err := c.start(ctx, tee(c.stdout), tee(c.stderr))
	if err != nil {
		return ending{}, unfinished{err, tail.String()}
	}
	return ending{exit, tail.String()}, nil
}

func (c command) start(ctx context.Context, stdout, stderr io.Writer) (proc.Exit, error) {
	if c.tree == nil {
		return proc.RunScript(ctx, c.script, c.dir, c.env, stdout, stderr)
	}
	line := "cd " + shell.Quote(c.dir) + " || exit\n" + c.script
	result, err := c.tree.Run(ctx, sandbox.Command{Script: line, Env: c.env, Stdout: stdout, Stderr: stderr})
	return proc.Exit{Code: result.ExitCode, Signal: result.Signal}, err
}

// command prepares a script that may ask git what is staged.
func (j *job) command(script string) command {
	c := command{script: script, dir: j.dir(), env: j.environment(), tree: j.tree}
	if j.tree == nil {
		c.env = append(c.env, j.scope.indexEnvironment()...)
	}
	return c
}

func withOutput(headline, output string) string {
	output = strings.TrimSpace(textio.WithoutTerminalCodes(output))
	lines := strings.Split(strings.ToValidUTF8(output[max(0, len(output)-tailBytes):], ""), "\n")
	return strings.TrimSpace(headline + "\n" + strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}

func (j *job) failure(message string, cause error) Result {
	if stopped, ok := errors.AsType[unfinished](cause); ok {
		message = withOutput(message, stopped.output)
	}
	return Result{Outcome: Fail, Findings: []verdict.Finding{{Check: j.rule(), Severity: verdict.SeverityError, Message: message}}}
}

func (j *job) skip(why string) Result {
	return Result{Outcome: Pass, skipped: true, Findings: []verdict.Finding{{Check: j.rule(), Severity: verdict.SeverityAdvisory, Message: "not run: " + why}}}
}

// byExit lets the exit status decide. A failure is told by its findings, or else by its output.
func (j *job) byExit(end ending, findings []verdict.Finding) Result {
	switch {
	case end.ok():
		return Result{Outcome: Pass}
	case slices.ContainsFunc(findings, isError):
		return Result{Outcome: Fail, Findings: findings}
	}
	result := j.failure(end.String(), nil)
	result.Findings = append(result.Findings, findings...)
	return result
}

func isError(f verdict.Finding) bool { return f.Severity == verdict.SeverityError }

// capped keeps errors before the rest, and counts what it leaves out.
func capped(findings []verdict.Finding, rule string) []verdict.Finding {
	if len(findings) <= maxFindings {
		return findings
	}
	others := slices.DeleteFunc(slices.Clone(findings), isError)
	grave := slices.DeleteFunc(findings, func(f verdict.Finding) bool { return !isError(f) })
	all := slices.Concat(grave, others)
	return append(all[:maxFindings:maxFindings], verdict.Finding{
		Check: rule, Severity: verdict.SeverityAdvisory, Message: fmt.Sprintf("%d more findings are not shown", len(all)-maxFindings),
	})
}
