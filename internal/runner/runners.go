package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var pythonProgram = lazy.Regexp(`^(python|pypy)[0-9.]*$`)

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
}

// operands returns args from the first that is neither a flag nor the value of one of the valued flags.
func operands(args []string, valued ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// runnerOf names the runner that a call invokes, or returns "". It is sure unless the
// call only looks like one that leads to that runner.
func runnerOf(c shell.Call) (runner string, sure bool) {
	program, args := c.Program(), c.Args[1:]
	switch program {
	case "go":
		if first(operands(args, "-C")) == "test" {
			return goTest, true
		}
	case "cargo":
		if verb := first(operands(args, "-Z", "-C", "--config", "--color")); verb == "test" || verb == "t" {
			return cargo, true
		}
	case "mvn", "mvnw":
		if hasAny(args, "test", "package", "integration-test", "verify", "install", "deploy", "surefire:test") {
			return maven, !hasAny(args, "-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true")
		}
	case "node":
		script := operands(args, "-r", "--require", "--import", "--loader", "--env-file", "--conditions", "--test-reporter", "--test-reporter-destination")
		if slices.Contains(args[:len(args)-len(script)], "--test") {
			return nodeTest, true
		}
		return javaScriptRunner(script)
	case "yarn", "pnpm":
		return javaScriptRunner(operands(args))
	case "coverage":
		if first(args) == "run" {
			return pythonRunner(operands(args[1:], "--source", "--rcfile", "--include", "--omit"))
		}
	}
	if pythonProgram().MatchString(program) || strings.Contains(program, "$") && first(args) == "-m" {
		if module, ok := strings.CutPrefix(first(args), "-m"); ok && module != "" {
			args = append([]string{module}, args[1:]...)
		}
		if rest := operands(args, "-W", "-X"); len(rest) > 0 && !slices.Contains(args[:len(args)-len(rest)], "-c") {
			return runnerOf(shell.Call{Args: rest})
		}
	}
	if runner, sure := pythonRunner(c.Args); runner != "" {
		return runner, sure
	}
	return javaScriptRunner(c.Args)
}

// pythonRunner looks at a Python module or script and its arguments.
func pythonRunner(args []string) (runner string, sure bool) {
	script := path.Clean(first(args))
	switch name := path.Base(script); {
	case name == "pytest", name == "py.test", name == "pytest-3":
		return pytest, true
	case name == "unittest":
		return unittest, true
	case slices.Contains([]string{"manage.py", "django", "django-admin", "django-admin.py"}, name) && first(args[1:]) == "test":
		return unittest, true
	case name == "runtests.py", strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py"):
		return unittest, false
	case script == "bin/test", script == "bin/doctest":
		return sympy, false
	}
	return "", false
}

// javaScriptRunner looks at a JavaScript program and its arguments.
func javaScriptRunner(args []string) (runner string, sure bool) {
	name, _, _ := strings.Cut(path.Base(first(args)), "@")
	switch name {
	case "jest", "jest.js":
		return jest, true
	case "vitest", "vitest.mjs":
		return vitest, !hasAny(args, "bench", "list", "init")
	case "react-scripts":
		if first(args[1:]) == "test" {
			return jest, true
		}
	}
	return "", false
}

// inert lists programs that never start a test runner.
var inert = strings.Fields(": [ cat cd cp diff echo exit false grep head ls mkdir mv printf pwd rm set sleep tail tee test touch true")

func isInert(c shell.Call) bool { return slices.Contains(inert, c.Args[0]) }
