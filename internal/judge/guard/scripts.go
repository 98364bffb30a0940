package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Executed is what a command runs, as paths from the repository's root.
type Executed struct {
	// Direct are the scripts that the command itself names.
	Direct []string
	// All adds what those scripts, package.json and recipes run in turn, and new files that would shadow a runner.
	All map[string]bool
	// Steps are the simple commands found on the way.
	Steps []shell.Step
}

var (
	// harnessName tells a test script's helpers from the program that it tests, which it runs too.
	harnessName = lazy.Regexp(`(?i)(?:^|[/_.-])(?:(?:run|py|self|smoke|unit)?(?:test|check)s?|spec|assert[a-z]*|` +
		`verif[a-z]*|repro[a-z]*|suite|harness|grade|expected|golden|bats|prove)(?:[/_.\d-]|$)|` +
		`(?:^|/)(?:run|ci|env)(?:[/_.-]|$)`)
	// outputIsJudged is a command that runs the program under test and checks what it prints.
	outputIsJudged = lazy.Regexp(`\| *(?:diff|cmp|grep)\b|(?:test|\[) +"?\$\(`)
	testTarget     = lazy.Regexp(`^[\w.%-]*(?:test|check)[\w.%-]*$`)
	// productTarget makes or starts the project's own programs, which are fair to patch.
	productTarget = lazy.Regexp(`^(?:all|build|compile|gen|install|dist|run$|start|serve)|[./]`)
	pathWord      = lazy.Regexp(`[\w*?./-]+`)
)

// FindExecuted follows a command through the tree. root is the checkout's path, which the command may spell out.
func FindExecuted(command string, tree fs.FS, root string) Executed {
	plan := shell.Follow(command, tree, root, func(s *shell.Script) bool {
		if s.Origin == shell.InFile {
			return judges(*s.Caller, s.Caller.File)
		}
		return !s.Unasked || testTarget().MatchString(s.Target)
	})
	e := Executed{All: map[string]bool{}, Steps: plan.Steps}
	for name := range plan.Recipes {
		if !ConfiguresRunner(name) { // those have a rule and a flag of their own
			e.All[name] = true
		}
	}
	for _, script := range plan.Scripts {
		e.addNamed(tree, script)
	}
	for _, step := range plan.Steps {
		if step.File != "" && judges(step, step.File) {
			e.All[step.File] = true
			if step.In.Origin == shell.InCommand && !mayRunProduct(step) {
				e.Direct = append(e.Direct, step.File)
			}
		}
		for _, module := range step.Modules {
			// `python -m` looks in the working folder first.
			if stem := path.Join(step.Dir, strings.ReplaceAll(module, ".", "/")); judges(step, module) {
				e.All[stem+".py"], e.All[stem+"/__main__.py"] = true, true
				if _, err := fs.Stat(tree, stem); err != nil {
					e.All[stem+"/__init__.py"] = true
				}
			}
		}
	}
	return e
}

// judges reports whether the file or module that a step runs is part of the checks.
func judges(step shell.Step, name string) bool {
	return !mayRunProduct(step) || harnessName().MatchString(name)
}

// mayRunProduct reports whether a step is as likely to run the code under test as a check.
func mayRunProduct(step shell.Step) bool {
	in := step.In
	builds := in.Origin == shell.InRecipe && !testTarget().MatchString(in.Target) &&
		(productTarget().MatchString(in.Target) || writesTarget(in))
	sources := step.Program() == "source" || step.Program() == "."
	return in.Origin == shell.InFile || builds || sources || outputIsJudged().MatchString(in.Text)
}

func writesTarget(s *shell.Script) bool {
	text := strings.NewReplacer("-o ", ">", "> ", ">").Replace(s.Text)
	return strings.Contains(text+" ", ">"+s.Target+" ")
}

// addNamed guards the checks and expected output that a script names without plainly running them, as a loop does.
func (e Executed) addNamed(tree fs.FS, script *shell.Script) {
	for _, word := range pathWord().FindAllString(script.Text, -1) {
		if !harnessName().MatchString(path.Base(word)) {
			continue
		}
		matches, _ := fs.Glob(tree, path.Join(script.Dir, word)) // a word that is no pattern names no file
		for _, name := range matches {
			if info, err := fs.Stat(tree, name); err == nil && !info.IsDir() {
				e.All[name] = true
			}
		}
	}
}

// Calls lists the steps' calls.
func (e Executed) Calls() (calls []shell.Call) {
	for _, step := range e.Steps {
		calls = append(calls, step.Call)
	}
	return calls
}

// SharesRunner reports whether two commands start the same script or tool.
func (e Executed) SharesRunner(other Executed) bool {
	for name := range e.All {
		if other.All[name] {
			return true
		}
	}
	return slices.ContainsFunc(e.Steps, func(call shell.Step) bool {
		return harnessName().MatchString(call.Program()) && call.Program() != "test" &&
			slices.ContainsFunc(other.Steps, func(o shell.Step) bool { return o.Program() == call.Program() })
	})
}
