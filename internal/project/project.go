// Package project works out how a project's tests are run: the command from the files of a commit,
// and what it needs from what is installed in the checkout.
package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Suite is one way to run a project's tests, from the repository's root.
type Suite struct {
	Command string
	From    string // the file that says so
	Setup   string // installs what the checkout lacks, or is ""
	Report  string // where the per-test results are, if they need naming

	problem string // why it cannot run as it is
	weak    bool   // no manifest speaks for it
}

// Adopt sets the caller's test command, and its set-up command if it has none. It returns a line to show for each.
func (s Suite) Adopt(command, setup *string) (notices []string) {
	*command = s.Command
	notices = []string{"test command, from " + s.From + ": " + s.Command}
	if *setup == "" && s.Setup != "" {
		*setup = s.Setup
		notices = append(notices, "set-up command, in the sandbox, since the checkout lacks the packages: "+s.Setup)
	}
	return notices
}

// folder is a place in the commit that may hold a project.
type folder struct {
	dir      string
	base     fs.FS
	tests    *testfiles.Index
	checkout string
	inImage  bool   // what this machine has installed says nothing
	fault    *error // the first file that could not be read, without which the answer would be a guess
}

// A finder returns nil for a folder that has no tests of its kind.
type finder func(context.Context, folder) *Suite

var finders = []finder{findPytest, findGo, findNode, findCargo, findMaven, findGradle}

// Find returns the one suite of the project whose files are base. Its error says what was found instead.
func Find(ctx context.Context, base fs.FS, checkout string) (Suite, error) {
	return folder{dir: ".", base: base, tests: testfiles.New(base), checkout: checkout}.find(ctx)
}

// FindInImage is Find for a project that lies at dir in an image, which is taken to have its build tool.
// It leaves Python to the caller, who can ask the image for an interpreter.
func FindInImage(ctx context.Context, base fs.FS, dir string) (Suite, error) {
	return folder{dir: ".", base: base, tests: testfiles.New(base), checkout: dir, inImage: true}.find(ctx)
}

func (f folder) find(ctx context.Context) (Suite, error) {
	settings, warnings := config.LoadFS(f.base)
	for _, warning := range warnings {
		if config.MayHideTestCmd(warning) {
			return Suite{}, unreadable(errors.New(warning))
		}
	}
	if settings.TestCmd != "" {
		return Suite{Command: settings.TestCmd, From: "test_cmd in the project's settings"}, nil
	}
	f.fault = new(error)
	found := f.suites(ctx)
	strong := slices.DeleteFunc(slices.Clone(found), func(s Suite) bool { return s.weak })
	switch target := findMake(f); {
	case len(strong) == 1 && (strong[0].problem == "" || target == nil):
		found = strong // a Makefile's target often installs and lints too
	case target != nil:
		found = []Suite{*target}
	case len(strong) == 0:
		for _, below := range f.children() {
			found = append(found, slices.DeleteFunc(below.suites(ctx), func(s Suite) bool { return s.weak })...)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return Suite{}, err
	} else if *f.fault != nil {
		return Suite{}, unreadable(*f.fault)
	} else if len(found) != 1 || found[0].problem != "" {
		return Suite{}, unclear(found)
	}
	return found[0], nil
}

func unreadable(cause error) error {
	return fmt.Errorf("the test command is unclear, so pass --test-cmd. At the base, %w", cause)
}

func unclear(found []Suite) error {
	if len(found) == 0 {
		return errors.New("found no tests for pytest, Go, npm, pnpm, yarn, Cargo, Maven, Gradle or make at the base; " +
			"pass --test-cmd, or --no-tests to rank without one")
	}
	var list strings.Builder
	for _, s := range found {
		fmt.Fprintf(&list, "\n  %s (from %s)", s.Command, s.From)
		if s.problem != "" {
			list.WriteString(", but " + s.problem)
		}
	}
	return fmt.Errorf("the test command is unclear, so pass --test-cmd. Found at the base:%s", list.String())
}

func (f folder) suites(ctx context.Context) (found []Suite) {
	for _, find := range finders {
		s := find(ctx, f)
		if s == nil {
			continue
		}
		s.From = path.Join(f.dir, s.From)
		if f.dir != "." {
			enter := "cd " + shell.Quote("./"+f.dir) + " && "
			s.Command = enter + s.Command
			if s.Setup != "" {
				s.Setup = enter + s.Setup
			}
		}
		found = append(found, *s)
	}
	return found
}

// children are the folders that may hold the project, where the root holds none.
func (f folder) children() (below []folder) {
	entries, _ := fs.ReadDir(f.base, f.dir) // a commit's listing is in memory
	for _, entry := range entries {
		if entry.IsDir() && MayHoldProject(entry.Name()) {
			f.dir = entry.Name()
			below = append(below, f)
		}
	}
	return below
}

// MayHoldProject reports whether a manifest in a top-level folder of this name is likely to be the repository's own.
func MayHoldProject(name string) bool {
	return name[0] != '.' && !slices.Contains([]string{"node_modules", "vendor", "testdata", "docs", "examples"}, name)
}

// first is the first of the names that the commit has in this folder, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if _, err := fs.Lstat(f.base, path.Join(f.dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// note keeps the first fault. A file that is absent, or is a link, just says nothing.
func (f folder) note(name string, err error) {
	if err != nil && *f.fault == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, textio.ErrNotRegular) {
		*f.fault = fmt.Errorf("%s cannot be read: %w", path.Join(f.dir, name), config.Located(err))
	}
}

func (f folder) read(name string) []byte {
	content, err := textio.ReadFile(f.base, path.Join(f.dir, name), testfiles.MaxSettingsBytes)
	f.note(name, err)
	return textio.Decode(content)
}

func (f folder) setting(file string, keys ...string) any {
	values, err := testfiles.ParseSettings(file, f.read(file))
	f.note(file, err)
	return testfiles.Lookup(values, keys...)
}

func (f folder) onDisk(name string) string { return filepath.Join(f.checkout, f.dir, name) }

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// testFile finds a test file below the folder that fits, by its path from there, or gives "".
func (f folder) testFile(fits func(name string) bool) (found string) {
	_ = fs.WalkDir(f.base, f.dir, func(name string, entry fs.DirEntry, err error) error {
		if inside := strings.TrimPrefix(name, f.dir+"/"); err == nil && !entry.IsDir() && fits(inside) &&
			!testfiles.IsVendored(name) && f.tests.Collected(name) {
			found = inside
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// needing notes the problem if a suite's program is not installed.
func (f folder) needing(program string, s *Suite) *Suite {
	if _, err := exec.LookPath(program); err != nil && !f.inImage {
		s.problem = program + " is not on PATH"
	}
	return s
}
