package guard

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Executed is what a command runs, as paths from the repository's root.
type Executed struct {
	// Direct are the scripts that the command itself names.
	Direct []string
	// All adds what those scripts, package.json and the Makefile run in turn, and new files that would shadow a runner.
	All map[string]bool
	// Calls are the simple commands found on the way.
	Calls []shell.Call
}

var (
	interpreter = lazy.Regexp(`^(?:(?:python|pypy|ruby|perl|php|lua)[\d.]*|node|nodejs|tsx|ts-node|bun|deno|Rscript|java|[bdz]a?sh|sh|ksh)$`)
	// valueFlags take the next word, which is therefore not the script.
	valueFlags = []string{"-W", "-X", "-I", "-o", "-cp", "-classpath", "--import", "--loader", "--require", "-r", "run"}
	// inlineFlags mean that the program's text is on the command line.
	inlineFlags = []string{"-c", "--eval", "-p", "--print"}
)

// FindExecuted follows a command through the tree. root is the checkout's path, which the command may spell out.
func FindExecuted(command string, tree fs.FS, root string) Executed {
	f := finder{tree: tree, root: root, Executed: Executed{All: map[string]bool{}}, followed: map[string]bool{}}
	f.script(command, ".", fromCommand)
	return f.Executed
}

// caller is where a call was found.
type caller int

const (
	fromCommand caller = iota
	fromManifest
	fromScript
)

// harnessName tells a test script's helpers from the program that it tests, which it runs too.
var harnessName = lazy.Regexp(`(?i)(?:^|[/_.-])(?:(?:run|py|self|smoke|unit)?(?:test|check)s?|spec|assert[a-z]*|verif[a-z]*|repro[a-z]*|suite|harness|grade|expected|golden|bats|prove)(?:[/_.\d-]|$)|(?:^|/)(?:run|ci|env)(?:[/_.-]|$)`)

type finder struct {
	Executed
	tree     fs.FS
	root     string
	followed map[string]bool
}

func (f *finder) script(text, dir string, from caller) {
	calls, _ := shell.Calls(text) // what does not parse runs nothing
	if outputIsJudged().MatchString(text) {
		from = fromScript
	}
	f.namedFiles(text, dir)
	for _, call := range calls {
		f.Calls = append(f.Calls, call)
		if here, inside := f.resolve(dir, call.Dir); inside {
			f.call(call, here, from)
		}
	}
}

var (
	// outputIsJudged is a command that runs the program under test and checks what it prints.
	outputIsJudged = lazy.Regexp(`\| *(?:diff|cmp|grep)\b|(?:test|\[) +"?\$\(`)
	pathWord       = lazy.Regexp(`[\w*?./-]+`)
)

// namedFiles guards the checks and expected output that a script names without plainly running them, as a loop over a glob does.
func (f *finder) namedFiles(text, dir string) {
	for _, word := range pathWord().FindAllString(text, -1) {
		if !harnessName().MatchString(path.Base(word)) {
			continue
		}
		matches, _ := fs.Glob(f.tree, path.Join(dir, word)) // a word that is no pattern names no file
		for _, name := range matches {
			if info, err := fs.Stat(f.tree, name); err == nil && !info.IsDir() {
				f.All[name] = true
			}
		}
	}
}

// SharesRunner reports whether two commands start the same script or tool.
func (e Executed) SharesRunner(other Executed) bool {
	for name := range e.All {
		if other.All[name] {
			return true
		}
	}
	return slices.ContainsFunc(e.Calls, func(call shell.Call) bool {
		return harnessName().MatchString(call.Program()) && call.Program() != "test" &&
			slices.ContainsFunc(other.Calls, func(o shell.Call) bool { return o.Program() == call.Program() })
	})
}

// ownFolder is how scripts name the folder that they are in.
var ownFolder = lazy.Regexp(`\$\(dirname (?:-- )?"?\$(?:0|\{?BASH_SOURCE(?:\[0\])?\}?)"?\)`)

func (f *finder) resolve(dir, name string) (string, bool) {
	if path.IsAbs(name) {
		relative, err := filepath.Rel(f.root, name)
		return relative, err == nil && fs.ValidPath(relative)
	}
	name = path.Join(dir, name)
	return name, fs.ValidPath(name) && !strings.ContainsAny(name, "$`*~")
}

func (f *finder) call(call shell.Call, dir string, from caller) {
	program, args := call.Program(), call.Args[1:]
	switch {
	case program == "source" || program == ".": // the shell's import, which may well load the code under test
		f.interpreted(args, dir, fromScript, true)
	case interpreter().MatchString(program):
		f.interpreted(args, dir, from, shell.IsShell(program))
	case program == "npm" || program == "yarn" || program == "pnpm":
		f.packageScripts(dir, args)
	case program == "make":
		f.recipes(dir)
	case program == "go" && len(args) > 1 && args[0] == "run" && strings.HasSuffix(args[1], ".go"):
		f.add(dir, args[1], from, false)
	case strings.Contains(call.Args[0], "/"):
		f.add(dir, call.Args[0], from, false)
	}
}

func (f *finder) interpreted(args []string, dir string, from caller, isShell bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-m" && i+1 < len(args):
			f.module(dir, args[i+1], args[i+2:], from)
			return
		case slices.Contains(inlineFlags, arg) || arg == "-e" && !isShell || arg == "-" || arg == "--test":
			return
		case slices.Contains(valueFlags, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			f.add(dir, arg, from, isShell)
			return
		}
	}
}

// module guards `python -m name`, which looks in the working folder first.
func (f *finder) module(dir, name string, args []string, from caller) {
	if from == fromScript && !harnessName().MatchString(name) {
		return
	}
	stem := path.Join(dir, strings.ReplaceAll(name, ".", "/"))
	f.All[stem+".py"], f.All[stem+"/__main__.py"] = true, true
	if _, err := fs.Stat(f.tree, stem); err != nil {
		f.All[stem+"/__init__.py"] = true
	}
	if name == "coverage" {
		f.interpreted(args[min(1, len(args)):], dir, from, false)
	}
}

func (f *finder) add(dir, name string, from caller, isShell bool) {
	name, inside := f.resolve(dir, name)
	if !inside {
		return
	}
	if from == fromScript && !harnessName().MatchString(name) {
		return
	}
	if from == fromCommand {
		f.Direct = append(f.Direct, name)
	}
	f.All[name] = true
	source, err := fs.ReadFile(f.tree, name)
	if err != nil || f.followed[name] {
		return
	}
	f.followed[name] = true
	first, _, _ := strings.Cut(string(source), "\n")
	if isShell || strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), func(word string) bool { return shell.IsShell(path.Base(word)) }) {
		f.script(ownFolder().ReplaceAllLiteralString(string(source), path.Join(f.root, path.Dir(name))), dir, fromScript)
	}
}

func (f *finder) packageScripts(dir string, args []string) {
	var manifest struct{ Scripts map[string]string }
	data, _ := fs.ReadFile(f.tree, path.Join(dir, "package.json"))
	if json.Unmarshal(data, &manifest) != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		asked := slices.ContainsFunc(args, func(arg string) bool { return slices.Contains([]string{arg, "pre" + arg, "post" + arg}, name) })
		if key := dir + "\x00" + name; asked && !f.followed[key] {
			f.followed[key] = true
			f.script(manifest.Scripts[name], dir, fromManifest)
		}
	}
}

var (
	testTarget   = lazy.Regexp(`^[\w.-]*(?:test|check)[\w.-]*\s*:`)
	makeVariable = lazy.Regexp(`(?m)^(?:export )?(\w+) *[:?]?= *([^#\r\n]*)`)
)

// recipes follows the Makefile's test targets. Other targets run the project's own programs, which are fair to patch.
func (f *finder) recipes(dir string) {
	name := path.Join(dir, "Makefile")
	data, err := fs.ReadFile(f.tree, name)
	if err != nil || f.followed[name] {
		return
	}
	f.followed[name] = true
	var pairs []string
	for _, match := range makeVariable().FindAllStringSubmatch(string(data)+"\nPYTHON = python", -1) {
		pairs = append(pairs, "$("+match[1]+")", match[2], "${"+match[1]+"}", match[2])
	}
	expand, testing := strings.NewReplacer(append(pairs, "$$", "$")...), false
	for line := range strings.Lines(string(data)) {
		if recipe, ok := strings.CutPrefix(line, "\t"); !ok && strings.TrimSpace(line) != "" {
			testing = testTarget().MatchString(line)
		} else if testing {
			f.script(expand.Replace(strings.TrimLeft(recipe, "@-+")), dir, fromManifest)
		}
	}
}
