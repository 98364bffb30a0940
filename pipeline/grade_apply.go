package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/sandbox"
)

var (
	errNotApplied = errors.New("the patch did not apply")
	errNoPatch    = errors.New("git refuses the patch, and GNU patch, which the harness would try next, is not installed")
)

// applying is the harness's ways, in its order. Its statuses are 0, notApplied and noPatch; any other is a fault.
// A failed git apply writes nothing, yet the undo after it matters: it refreshes an image's index, without which git merges nothing.
const applying = `
git() { command git -c apply.whitespace=warn -c apply.ignoreWhitespace=no "$@"; }
undo() { git checkout -q -- .; git clean -fdq; }
command git --version >/dev/null || exit 1
git apply --verbose <"$patch" && exit
pristine
undo
git apply --verbose --3way <"$patch" && exit
undo
git apply --verbose --reject <"$patch" && exit
undo
command -v patch >/dev/null || exit 11
patch --batch --forward --fuzz=5 -p1 <"$patch" && exit
git apply --check --reverse <"$patch" 2>/dev/null && exit
exit 10
`

// forgetBytecode removes, however applying ends, the bytecode of the files written since the patch's own.
// A sandbox's files may be under a second old, and Python then misses an edit of the same size.
const forgetBytecode = `
forget() { find . -name '*.py' -newer "$patch" -exec sh -c 'for f; do n=${f##*/}; rm -f "${f%/*}/__pycache__/${n%py}"*; done' sh {} +; }
trap forget EXIT`

// coarsestFileTime is the longest step of a file system's clock, which is FAT's.
const coarsestFileTime = 2 * time.Second

const (
	notApplied = 10 + iota
	noPatch
)

// applyPatch applies a.patch as the harness would, and then writes the probe's files.
func (a attempt) applyPatch(ctx context.Context, p *probe, t tree, env []string) error {
	patch := filepath.Join(t.Scratch(), patchName)
	if err := os.WriteFile(patch, []byte(a.patch), 0o644); err != nil {
		return err
	}
	if err := os.Chtimes(patch, time.Time{}, time.Now().Add(-coarsestFileTime)); err != nil {
		return err
	}
	prelude := "pristine() { git add -A; }" + forgetBytecode // what a sandbox got beside its commit must outlast a failed try
	if p.script != "" {
		prelude = "pristine() { :; }"
	}
	run := func(script string) (sandbox.Result, error) {
		return t.Run(ctx, sandbox.Command{Script: "exec 2>&1; " + script, Env: env, Timeout: DefaultTimeout})
	}
	result, err := run("patch=" + shell.Quote(patch) + "; " + prelude + applying)
	a.log.applying = result.Stdout
	switch {
	case err != nil:
		return err
	case result.ExitCode == notApplied && !strings.Contains(result.Stdout, "No space left"):
		return fmt.Errorf("%w%s", errNotApplied, render.LastLine(result.Stdout))
	case result.ExitCode == noPatch:
		return errNoPatch
	case result.ExitCode != 0 || result.TimedOut:
		return fmt.Errorf("patches cannot be applied here%s", render.LastLine(result.Stdout))
	case len(p.supplied) == 0:
		return nil
	}
	var shared []sandbox.File
	for name := range p.shared {
		if content, err := readIn(t, run, name); err == nil {
			shared = append(shared, sandbox.File{Path: name, Content: content, Mode: 0o644})
		}
	}
	script, err := engine.Lay(t.Scratch(), p.withSupplied(shared))
	if err == nil {
		result, err = run(script)
	}
	if err == nil && (result.ExitCode != 0 || result.TimedOut) {
		err = fmt.Errorf("the test patch's files cannot be written%s", render.LastLine(result.Stdout))
	}
	return err
}

// readIn goes through a command, since not every tree can be read from outside.
func readIn(t tree, run func(string) (sandbox.Result, error), name string) ([]byte, error) {
	copied := filepath.Join(t.Scratch(), "copy")
	if result, err := run("cat " + shell.Quote("./"+name) + " >" + shell.Quote(copied)); err != nil || result.ExitCode != 0 {
		return nil, errors.Join(err, os.ErrNotExist)
	}
	return os.ReadFile(copied)
}
