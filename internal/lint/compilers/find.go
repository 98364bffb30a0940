package compilers

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	pythonName = lazy.Regexp(`^(?:python|pypy)[\d.]*$`)
	// switchesPython are the ways for a command to end up with another interpreter than its words suggest.
	switchesPython = lazy.Regexp(`\bactivate\b|\b(?:PATH|PYENV_VERSION)=|\b(?:uv|poetry|pipenv|pdm|hatch|pixi|conda|mamba|micromamba|tox|nox)\b`)
)

// FindPython returns the interpreter that was given, or else the one that some calls in root start, or else any.
// text is the commands and variables behind the calls. It is certain if they cannot end up with another.
func FindPython(given string, calls []shell.Call, text, root string) (path string, certain bool) {
	if given != "" {
		return findProgram(given, "."), true
	}
	var found []string
	for _, call := range calls {
		if python := pythonOf(call, root); python != "" && !slices.Contains(found, python) {
			found = append(found, python)
		}
	}
	if len(found) > 0 {
		switched := switchesPython().MatchString(text) || slices.ContainsFunc(calls, func(call shell.Call) bool {
			return call.Env["PATH"] != "" || switchesPython().MatchString(strings.Join(slices.Concat(call.Via, call.Args[:min(2, len(call.Args))]), " "))
		})
		return found[0], len(found) == 1 && !switched
	}
	for _, name := range []string{"python3", "python"} {
		if python := findProgram(name, "."); python != "" {
			return python, false
		}
	}
	return "", false
}

// pythonOf is the interpreter that a call starts, by its name or by its program's #! line.
func pythonOf(call shell.Call, root string) string {
	if filepath.IsAbs(call.Dir) {
		root = ""
	}
	program := findProgram(call.Args[0], filepath.Join(root, call.Dir))
	if program == "" || pythonName().MatchString(call.Program()) {
		return program
	}
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512)) // what cannot be read has no #! line
	line, _, _ := strings.Cut(string(head), "\n")
	if words, isScript := strings.CutPrefix(line, "#!"); isScript {
		for word := range strings.FieldsSeq(words) {
			if pythonName().MatchString(filepath.Base(word)) {
				return findProgram(word, root)
			}
		}
	}
	// A version manager's shim stands beside the shim of its interpreter.
	if folder := filepath.Dir(program); filepath.Base(folder) == "shims" && strings.Contains(string(head), "pyenv") {
		return findProgram(filepath.Join(folder, "python"), root)
	}
	return ""
}

// findProgram resolves a command's name as a shell in dir would. It returns "" if there is no such program.
func findProgram(name, dir string) string {
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		var err error
		if name, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
			return ""
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	return path
}

// NewPool is for a caller with no test command to go by. It takes the interpreter that was given, or else any,
// and returns nil if there is none. It starts nothing yet.
func NewPool(given string) (*Pool, error) {
	python, _ := FindPython(given, nil, "", "")
	switch {
	case python != "":
		return &Pool{Python: python}, nil
	case given != "":
		return nil, fmt.Errorf("--python: %w", &exec.Error{Name: given, Err: exec.ErrNotFound})
	}
	return nil, nil
}
