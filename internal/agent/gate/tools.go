package gate

import (
	"cmp"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

func (j *job) shell(ctx context.Context) (Result, error) {
	end, err := j.command(j.Source.Command).run(ctx)
	return j.byExit(end, nil), err
}

func (j *job) preCommit(ctx context.Context) (Result, error) {
	line := script("pre-commit run", "--hook-stage", cmp.Or(j.Source.HookStage, "pre-commit"), "-c", j.Source.ConfigPath)
	switch s, files := j.scope, j.presentFiles(); {
	case len(s.unstaged) > 0 && len(files) > 0: // by itself it would look only at what is staged already
		list, err := j.scratchFile("arguments", "./"+strings.Join(files, "\x00./"))
		if err != nil {
			return Result{}, err
		}
		line = "xargs -0 " + line + " --files <" + shell.Quote(list)
	case s.trigger == Push && s.from == "":
		line += " --all-files"
	case s.trigger == Push:
		line = script(line, "--from-ref", s.from, "--to-ref", s.tip)
	}
	stdout := textio.Buffer{Limit: maxOutputBytes}
	c := j.command(line)
	c.stdout = &stdout
	end, err := c.run(ctx)
	if end.ok() {
		return j.byExit(end, nil), err
	}
	// Each hook has a line of dots and a status, and then its output.
	var findings []verdict.Finding
	for _, section := range sections(textio.WithoutTerminalCodes(string(stdout.Data)), hookStatus()) {
		head, output, _ := strings.Cut(section, "\n")
		if hook, failed := strings.CutSuffix(strings.TrimSpace(head), "Failed"); failed {
			findings = append(findings, j.problem(withOutput("hook "+strconv.Quote(strings.TrimRight(hook, "."))+" failed", output), "", 0))
		}
	}
	return j.byExit(end, findings), err
}

var hookStatus = lazy.Regexp(`(?m)^.*\.(\(.*\))?(Passed|Failed|Skipped)\r?$`)

// sections cuts text before each match of heading, and drops what precedes the first.
func sections(text string, heading *regexp.Regexp) []string {
	starts := append(heading.FindAllStringIndex(text, -1), []int{len(text)})
	parts := make([]string, len(starts)-1)
	for i := range parts {
		parts[i] = text[starts[i][0]:starts[i+1][0]]
	}
	return parts
}

func (j *job) problem(message, path string, line int) verdict.Finding {
	return verdict.Finding{Check: j.rule(), Severity: verdict.SeverityError, Message: message, Path: j.relative(path), Line: line}
}

func (j *job) pytest(ctx context.Context) (Result, error) {
	return j.tests(ctx, script("pytest", "-c", j.Source.ConfigPath)+" "+j.Source.ExtraArgs)
}

// tests names each test that failed, after the end of the runner's output, which says why.
func (j *job) tests(ctx context.Context, line string) (Result, error) {
	capture, err := runner.Start(runner.Options{Script: line, Env: j.environment(), Tree: os.DirFS(j.reach(j.dir())), Dir: j.dir(), Scratch: j.scratch})
	if err != nil {
		return Result{}, err
	}
	stderr := textio.Buffer{Limit: maxOutputBytes}
	end, err := command{script: capture.Script, dir: j.dir(), tree: j.tree, env: capture.Env, stdout: capture.Stdout, stderr: &stderr}.run(ctx)
	report := capture.Finish()
	if report.Runner == "go" {
		end.output = report.Output + string(stderr.Data)
	}
	result := j.byExit(end, nil)
	for _, id := range slices.Sorted(maps.Keys(report.Verbatim)) {
		if report.Verbatim[id] == runner.Failed && !end.ok() {
			file, _, _ := strings.Cut(id, "::")
			if !strings.HasSuffix(file, ".py") {
				file = ""
			}
			result.Findings = append(result.Findings, j.problem("test failed: "+id, file, 0))
		}
	}
	return result, err
}

func (j *job) cargo(ctx context.Context) (Result, error) {
	line := script("cargo "+j.Source.Subcommand, "-p", j.Source.Package)
	if j.Source.Package == "" {
		line += " --workspace"
	}
	if j.Source.Subcommand == "test" {
		return j.tests(ctx, line+" "+j.Source.ExtraArgs)
	}
	stdout, stderr := textio.Buffer{Limit: maxOutputBytes}, textio.Buffer{Limit: maxOutputBytes}
	end, err := command{script: line + " --message-format=json " + j.Source.ExtraArgs, dir: j.dir(), tree: j.tree, env: j.environment(), stdout: &stdout, stderr: &stderr}.run(ctx)
	end.output = string(stderr.Data)
	return j.byExit(end, j.diagnosed(compilers.CargoDiagnostics(stdout.Data))), err
}

func (j *job) diagnosed(diagnostics []compilers.Diagnostic) (findings []verdict.Finding) {
	for _, d := range diagnostics {
		f := j.problem(d.Message, d.Path, d.Line)
		f.Check = cmp.Or(d.Code, f.Check)
		if d.Warning {
			f.Severity = verdict.SeverityWarning
		}
		findings = append(findings, f)
	}
	return findings
}

func (j *job) golang(ctx context.Context) (Result, error) {
	line := "go " + j.Source.Subcommand
	if j.Source.Subcommand == "build" {
		line += " -o " + os.DevNull
	}
	line += " " + j.Source.ExtraArgs + " " + shell.Join(strings.Fields(cmp.Or(j.Source.Package, "./...")))
	if j.Source.Subcommand == "test" {
		return j.tests(ctx, line)
	}
	output := textio.Buffer{Limit: maxOutputBytes}
	end, err := command{script: line, dir: j.dir(), tree: j.tree, env: j.environment(), stdout: &output, stderr: &output}.run(ctx)
	return j.byExit(end, j.diagnosed(compilers.GoDiagnostics(output.Data))), err
}
