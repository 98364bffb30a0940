package checker

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/sandbox"
)

// maxOutput bounds each stream of a checker.
const maxOutput = 128 << 20

// observe runs a job's checker on some files, in a tree of its own. With identify, it first asks the checker what it is.
func observe(ctx context.Context, pool *sandbox.Pool, j job, files *view, options Options, identify bool) (o outcome, identity string, err error) {
	tree, err := pool.Lend(ctx, files.files())
	if err != nil {
		return o, "", err
	}
	defer func() { err = cmp.Or(err, tree.Release()) }()
	flooded := false
	run := func(script string) (sandbox.Result, error) {
		stdout, stderr := textio.Buffer{Limit: maxOutput}, textio.Buffer{Limit: maxOutput} // a result holds only the end of each
		result, err := tree.Run(ctx, sandbox.Command{
			Script: "cd " + shell.Quote("./"+j.dir) + " || exit 126\n" + script,
			Env:    options.Env, Timeout: options.Timeout, Memory: options.Memory, Stdout: &stdout, Stderr: &stderr,
		})
		result.Stdout, result.Stderr = textio.WithoutTerminalCodes(string(stdout.Data)), textio.WithoutTerminalCodes(string(stderr.Data))
		flooded = stdout.Over || stderr.Over
		return result, err
	}
	if identify {
		result, err := run(j.tool.identity(j))
		if err != nil || result.ExitCode != 0 || wasStopped(result) {
			return outcome{Halted: true, failure: ending(result, options.Timeout)}, "", err
		}
		identity = result.Stdout
	}
	result, err := run(j.tool.script(j, files))
	if err != nil {
		return o, "", err
	}
	if flooded {
		return outcome{Halted: true, failure: fmt.Sprintf("it printed more than the limit of %d MiB", maxOutput>>20)}, identity, nil
	}
	if o = j.tool.read(result.ExitCode, result.Stdout, result.Stderr); wasStopped(result) {
		o = outcome{Halted: true}
	}
	if o.Halted {
		o.failure = strings.ReplaceAll(ending(result, options.Timeout), tree.Dir()+"/", "")
	}
	o.rebase(tree.Dir(), j.dir)
	return o, identity, nil
}

func wasStopped(r sandbox.Result) bool {
	return r.TimedOut || r.OverMemory || r.Displaced || r.Signal != ""
}

// ending says how a run ended, with the start of what it said.
func ending(r sandbox.Result, timeout time.Duration) string {
	switch {
	case r.TimedOut:
		return fmt.Sprintf("it took more than %s", timeout)
	case r.OverMemory:
		return "it ran out of memory"
	case r.Signal != "":
		return "it was ended by " + r.Signal
	}
	const mostLines, mostBytes = 4, 400
	lines := strings.Split(strings.TrimSpace(cmp.Or(strings.TrimSpace(r.Stderr), r.Stdout)), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "go: downloading ") || path.IsAbs(line) && !strings.Contains(line, ": ")
	})
	said := strings.Join(strings.Fields(strings.Join(lines[:min(len(lines), mostLines)], " ")), " ")
	said = strings.ToValidUTF8(said[:min(len(said), mostBytes)], "")
	return fmt.Sprintf("exit code %d: %s", r.ExitCode, cmp.Or(said, "it gave no report"))
}

// rebase makes paths start at the top of the repository, so that runs in different trees compare, and drops repeats.
func (o *outcome) rebase(root, dir string) {
	fromTop := func(name string) string {
		if name == "" {
			return ""
		} else if path.IsAbs(name) {
			return strings.TrimPrefix(path.Clean(name), root+"/")
		}
		return path.Join(dir, name)
	}
	for i, name := range o.checked {
		o.checked[i] = fromTop(name)
	}
	var distinct []diagnostic
	seen := map[diagnostic]bool{}
	for _, d := range o.Diagnostics {
		d.Path, d.Message = fromTop(d.Path), strings.ReplaceAll(d.Message, root+"/", "")
		if !seen[d] { // a file is compiled again with its tests
			distinct, seen[d] = append(distinct, d), true
		}
	}
	slices.SortStableFunc(distinct, func(a, b diagnostic) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	o.Diagnostics = distinct
}
