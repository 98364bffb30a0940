package runner

import (
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// A survey is what can be told about a command without running it.
type survey struct {
	tree fs.FS
	root string

	valid    bool            // the command is valid shell
	expected map[string]bool // runners that it plainly invokes: their silence means that no test ran
	possible map[string]bool // those, and the runners named in any script or Makefile that it uses
	hidden   map[string]bool // runners named in such files, whose calls cannot be edited
	opaque   bool            // it runs a program that might start a Python or JavaScript runner
	texts    map[string]string
}

const (
	maxSurveyFiles = 64
	maxSurveyBytes = 1 << 20
)

func surveyScript(script string, tree fs.FS, root string) survey {
	s := survey{
		tree: tree, root: root, texts: map[string]string{},
		expected: map[string]bool{}, possible: map[string]bool{}, hidden: map[string]bool{},
	}
	calls, err := shell.Calls(script)
	s.valid = err == nil
	for _, c := range calls {
		s.call(c, direct)
	}
	return s
}

// A reach says how a call was found.
type reach int

const (
	direct      reach = iota // in the command itself
	inPackage                // in a package.json script that it names
	conditional              // in a file of which only a part may run
)

func (s *survey) call(c shell.Call, r reach) {
	if rest, ok := strings.CutPrefix(c.Dir+"/", s.root+"/"); ok && s.root != "" {
		c.Dir = rest
	}
	if rest, ok := strings.CutPrefix(c.Args[0], s.root+"/"); ok && s.root != "" {
		c.Args[0], c.Dir = "./"+rest, ""
	}
	runner, sure := runnerOf(c)
	if runner == sympy {
		sure = s.exists(path.Join(c.Dir, "sympy/__init__.py"))
	}
	if runner == unittest && !sure {
		sure = slices.ContainsFunc(c.Args, isDjangoSuite) && s.exists("django/test/runner.py")
	}
	if runner != "" && (sure || runner != sympy) {
		s.possible[runner] = true
		s.hidden[runner] = s.hidden[runner] || r != direct
	}
	if sure && r != conditional {
		s.expected[runner] = true
	}
	s.opaque = s.opaque || !isInert(c) && runner != goTest && runner != cargo && runner != maven

	switch program, args := c.Program(), c.Args[1:]; {
	case program == "npm" || program == "yarn" || program == "pnpm":
		s.packageScript(c, max(r, inPackage))
	case program == "make" || program == "gmake":
		s.makefile(c)
	case program == "just":
		s.recipes(c.Dir, "justfile", "Justfile")
	case program == "tox" || pythonProgram().MatchString(program) && first(operands(args)) == "tox":
		s.recipes(c.Dir, "tox.ini")
	case shell.IsShell(program) || program == "." || program == "source":
		s.script(s.read(path.Join(c.Dir, first(operands(args, "-o")))), c.Dir, conditional)
	case strings.Contains(c.Args[0], "/") && !path.IsAbs(c.Args[0]) && runner == "":
		text := s.read(path.Join(c.Dir, c.Args[0]))
		if line, _, _ := strings.Cut(text, "\n"); !strings.HasPrefix(line, "#!") || strings.Contains(line, "sh") {
			s.script(text, c.Dir, conditional)
		}
	}
}

func isDjangoSuite(arg string) bool { return path.Base(arg) == "runtests.py" }

func (s *survey) script(text, dir string, r reach) {
	calls, _ := shell.Calls(text) // what does not parse names no runner
	for _, c := range calls {
		c.Dir = path.Join(dir, c.Dir)
		s.call(c, r)
	}
}

func (s *survey) exists(name string) bool {
	if s.tree == nil {
		return false
	}
	info, err := fs.Stat(s.tree, name)
	return err == nil && info.Mode().IsRegular()
}

func (s *survey) content(name string) string {
	if !s.exists(name) {
		return ""
	}
	file, err := s.tree.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxSurveyBytes)) // a part is as good a hint
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
}

// read returns a file's text the first time that it is asked for, so that scripts may call each other.
func (s *survey) read(name string) string { return s.once(name, s.content(name)) }

func (s *survey) once(key, text string) string {
	if _, seen := s.texts[key]; seen || text == "" || len(s.texts) >= maxSurveyFiles {
		return ""
	}
	s.texts[key] = text
	return text
}

// mentions reports whether a file that the command uses holds word.
func (s *survey) mentions(word string) bool {
	for _, text := range s.texts {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// flagValue returns the value of the first of the flags in args, or "".
func flagValue(args []string, flags ...string) string {
	for i, arg := range args {
		if flag, value, joined := strings.Cut(arg, "="); slices.Contains(flags, flag) {
			if joined {
				return value
			}
			return first(args[i+1:])
		}
	}
	return ""
}

func (s *survey) packageScript(c shell.Call, r reach) {
	dirFlags := []string{"--prefix", "-C", "--cwd", "--dir"}
	args := operands(c.Args[1:], dirFlags...)
	if verb := first(args); verb == "run" || verb == "run-script" {
		args = operands(args[1:], dirFlags...)
	}
	name := first(args)
	if name == "t" {
		name = "test"
	}
	dir := path.Join(c.Dir, flagValue(c.Args, dirFlags...))
	var manifest struct{ Scripts map[string]string }
	if json.Unmarshal([]byte(s.content(path.Join(dir, "package.json"))), &manifest) == nil {
		s.script(s.once(dir+"\x00"+name, manifest.Scripts[name]), dir, r)
	}
}

func (s *survey) makefile(c shell.Call) {
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	if name := flagValue(c.Args, "-f", "--file"); name != "" {
		names = []string{name}
	}
	s.recipes(path.Join(c.Dir, flagValue(c.Args, "-C", "--directory")), names...)
}

var (
	makeAssignment = lazy.Regexp(`(?m)^(?:export +)?(\w+)[ \t]*[:?]*=[ \t]*(.*)$`)
	makeVariable   = lazy.Regexp(`\$\$|\$[({]\w+[)}]|\{(env_?python|posargs[^}]*)\}`)
	makeInclude    = lazy.Regexp(`(?m)^-?include +(\S+)`)
	recipeLine     = lazy.Regexp(`(?m)^(?:[ \t]+|commands[ \t]*=[ \t]*|[\w -]+:[^=;\n]*;)[@+-]*(.+)$`)
)

// recipes looks at every command of a Makefile or a file like one, whatever its target.
func (s *survey) recipes(dir string, names ...string) {
	for _, name := range names {
		text := strings.ReplaceAll(s.read(path.Join(dir, name)), "\\\n", " ")
		values := map[string]string{"$$": "$", "$(MAKE)": "make", "{envpython}": "python", "{env_python}": "python"}
		expand := func(line string) string {
			line = makeVariable().ReplaceAllStringFunc(line, func(ref string) string { return values[ref] })
			return line[:min(len(line), 4096)] // variables can double in size at each step
		}
		for _, m := range makeAssignment().FindAllStringSubmatch(text, -1) {
			value := expand(m[2])
			if strings.HasPrefix(value, "$(shell ") { // as in GO := $(shell which go)
				value = strings.ToLower(m[1])
			}
			values["$("+m[1]+")"], values["${"+m[1]+"}"] = value, value
		}
		for _, m := range recipeLine().FindAllStringSubmatch(text, -1) {
			s.script(expand(m[1]), dir, conditional)
		}
		for _, m := range makeInclude().FindAllStringSubmatch(text, -1) {
			s.recipes(dir, expand(m[1]))
		}
	}
}

// canNarrow reports whether the runners that the command may start can be told which tests to run.
func (s *survey) canNarrow() bool { return len(s.possible) > 0 && !s.hidden[maven] }
