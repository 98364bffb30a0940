package runner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var pythonProgram = lazy.Regexp(`^(python|pypy)[0-9.]*$`)

// pythonCommand returns the module or script that a call runs, by its base name, and its arguments.
func pythonCommand(c shell.Call) (name string, args []string) {
	name, args = c.Program(), c.Args[1:]
	var rest []string
	if name == "coverage" && first(args) == "run" {
		rest = operands(args[1:], "--source", "--rcfile", "--include", "--omit")
	} else if pythonProgram().MatchString(name) || strings.Contains(name, "$") && first(args) == "-m" {
		if module, ok := strings.CutPrefix(first(args), "-m"); ok && module != "" {
			args = append([]string{module}, args[1:]...)
		}
		rest = operands(args, "-W", "-X")
	}
	if len(rest) == 0 || slices.Contains(args[:len(args)-len(rest)], "-c") {
		return name, args
	}
	return pythonCommand(shell.Call{Args: rest})
}

// patchPython has a function of a file in hooks/python/winnow_capture called with a module, once that is imported.
func (s *Setup) patchPython(module, file, function string) {
	s.files["python/winnow_capture/__init__.py"] += fmt.Sprintf("PATCHES[%q] = (%q, %q)\n", module, file, function)
}

// hookPython makes every Python process load hooks/python/sitecustomize.py.
func (s *Setup) hookPython() {
	const name = "PYTHONPATH"
	folder := shell.Quote(filepath.Join(s.hooks, "python"))
	if !s.readsUnsetPythonPath() {
		s.before("export " + name + "=" + folder + `"${PYTHONPATH:+:$PYTHONPATH}"`)
	}
	s.shimPython("python", "python3", "coverage", "tox", "uv", "poetry")
	s.Script = shell.RewriteVariable(s.Script, name, func(value string) string {
		if strings.Trim(value, `"'`) == "" { // an empty entry would mean the current folder
			return folder
		}
		return folder + ":" + value
	})
}

// Code that reads an unset PYTHONPATH must find it unset: "src:$PYTHONPATH" then includes the current folder.
func (s *Setup) readsUnsetPythonPath() bool {
	const name = "PYTHONPATH"
	isSet := func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" }
	return !slices.ContainsFunc(s.Env, isSet) &&
		(s.plan.Mentions(name) || strings.Contains(s.Script, "$"+name) || strings.Contains(s.Script, "${"+name))
}

// shimPython hooks programs as they start, where PYTHONPATH cannot be set beforehand.
func (s *Setup) shimPython(tools ...string) {
	if s.plan.Mentions("PYTHONPATH") || s.readsUnsetPythonPath() {
		for _, tool := range tools {
			s.files["tools/"+tool+".sh"] += `export PYTHONPATH="$w_hooks/python${PYTHONPATH:+:$PYTHONPATH}"` + "\n"
			s.shim(tool)
		}
	}
}
