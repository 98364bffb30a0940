package shell

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A Plan is what a command may run, as far as the tree's text tells. Its paths start at the tree's root.
type Plan struct {
	Scripts []*Script
	Steps   []Step
	Recipes map[string]string // the text of each makefile, justfile or tox.ini; "" for an include that is absent

	tree     fs.FS
	root     string
	enter    func(*Script) bool
	followed map[Script]bool
}

// An Origin says where shell code was found.
type Origin int

// The origins.
const (
	InCommand Origin = iota
	InPackage        // a script of package.json
	InRecipe         // one line of a makefile, justfile or tox.ini
	InFile           // a shell script
)

// A Script is a piece of shell code.
type Script struct {
	Origin    Origin
	Text, Dir string
	Target    string // of a recipe
	Unasked   bool   // the call's goals do not plainly lead to that target
	Caller    *Step  // nil for the command itself
}

// A Step is a call in a script, with Dir counted from the root.
type Step struct {
	Call
	In      *Script
	File    string   // the file of the tree that it runs, if any
	Modules []string // what it runs by `python -m`
	tree    fs.FS
}

// Chain lists the step and then the steps that led to it.
func (s Step) Chain() []Step {
	if s.In.Caller == nil {
		return []Step{s}
	}
	return append([]Step{s}, s.In.Caller.Chain()...)
}

// Exists reports whether the step's tree has a regular file of that name.
func (s Step) Exists(name string) bool {
	if s.tree == nil {
		return false
	}
	info, err := fs.Stat(s.tree, name)
	return err == nil && info.Mode().IsRegular()
}

const (
	maxScripts   = 4096
	maxFileBytes = 1 << 20
	top          = "/@root" // stands for the root in shell code, since the real path may need quotes
)

// Follow follows a command through package scripts, recipes and shell scripts, less those that enter refuses.
// root is the tree's path, which the command may spell out.
func Follow(command string, tree fs.FS, root string, enter func(*Script) bool) *Plan {
	p := &Plan{Recipes: map[string]string{}, tree: tree, root: root, enter: enter, followed: map[Script]bool{}}
	p.script(Script{Text: command})
	return p
}

// Mentions reports whether a file that the command uses holds word.
func (p *Plan) Mentions(word string) bool {
	for _, text := range p.Recipes {
		if strings.Contains(text, word) {
			return true
		}
	}
	return slices.ContainsFunc(p.Scripts[1:], func(s *Script) bool { return strings.Contains(s.Text, word) })
}

func (p *Plan) script(s Script) {
	key := s
	key.Caller = nil
	if p.followed[key] || len(p.Scripts) >= maxScripts || s.Caller != nil && !p.enter(&s) {
		return
	}
	p.followed[key], p.Scripts = true, append(p.Scripts, &s)
	calls, _ := Calls(s.Text) // what does not parse runs nothing
	for _, call := range calls {
		call.Dir = p.join(s.Dir, call.Dir)
		p.step(Step{Call: call, In: &s, tree: p.tree})
	}
}

// join finds name from dir. A result outside the tree is no valid path.
func (p *Plan) join(dir, name string) string {
	for _, root := range []string{top, strings.TrimRight(p.root, "/")} {
		if rest, ok := strings.CutPrefix(name+"/", root+"/"); ok && name != "" && root != "" {
			return path.Join(".", rest)
		}
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}

func (p *Plan) read(name string) string {
	if !(Step{tree: p.tree}).Exists(name) {
		return ""
	}
	file, err := p.tree.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes)) // a part is as good a hint
	return strings.ReplaceAll(string(textio.Source(data)), "\r\n", "\n")
}

var (
	interpreter = lazy.Regexp(`^(?:python|pypy|ruby|perl|php|lua|node|nodejs|tsx|ts-node|bun|deno|Rscript|java)[\d.]*$`)
	shellLine   = lazy.Regexp(`^#!.*\b(?:[bd]?a|[kz])?sh\b`)
	// ownFolder is how scripts name the folder that they are in.
	ownFolder = lazy.Regexp(`\$\(dirname (?:-- )?"?\$(?:0|\{?BASH_SOURCE(?:\[0\])?\}?)"?\)`)
)

func (p *Plan) step(s Step) {
	program, args, file := s.Program(), s.Args[1:], ""
	isShell := IsShell(program) || program == "." || program == "source"
	switch {
	case isShell || interpreter().MatchString(program) || program == "coverage" && slices.Contains(args, "run"):
		file, s.Modules = interpreted(args, isShell)
	case program == "go" && len(args) > 1 && args[0] == "run" && strings.HasSuffix(args[1], ".go"):
		file = args[1]
	case strings.Contains(s.Args[0], "/"):
		file = s.Args[0]
	}
	if name := p.join(s.Dir, file); file != "" && fs.ValidPath(name) && !strings.ContainsAny(name, "$`*~") {
		s.File = name
	}
	p.Steps = append(p.Steps, s)

	text := p.read(s.File)
	plain := file == s.Args[0] && !strings.HasPrefix(text, "#!") && !strings.Contains(text, "\x00")
	if text != "" && (isShell || plain || shellLine().MatchString(text)) {
		text = ownFolder().ReplaceAllLiteralString(text, path.Join(top, path.Dir(s.File)))
		p.script(Script{Origin: InFile, Text: text, Dir: s.Dir, Caller: &s})
	}
	p.packageScripts(&s)
	p.recipes(&s)
}

// interpreted finds what an interpreter's arguments tell it to run.
func interpreted(args []string, isShell bool) (file string, modules []string) {
	const valued = "-W -X -I -o -eo -euo -cp -classpath --import --loader --require -r --source --rcfile --include --omit"
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-m" && i+1 < len(args):
			if i++; args[i] != "coverage" {
				return "", append(modules, args[i])
			}
			modules = append(modules, args[i])
		case among("-c --eval --print - --test --run", arg), among("-e -p", arg) && !isShell && modules == nil:
			return "", modules
		case among(valued, arg):
			i++
		case !strings.HasPrefix(arg, "-") && (arg != "run" || isShell || i == len(args)-1):
			return arg, modules
		}
	}
	return "", modules
}

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// options sorts the arguments before "--" into operands and the values of flags. Only valued flags take a value.
func options(args []string, valued string) (operands []string, values func(flags string) []string) {
	var pairs [][2]string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			operands = append(operands, args[i])
		case !joined && among(valued, flag) && i+1 < len(args):
			i++
			value = args[i]
		case len(flag) > 2 && among(valued, flag[:2]) && flag != "-ws": // as in -Csub
			flag, value = flag[:2], args[i][2:]
		}
		pairs = append(pairs, [2]string{flag, value})
	}
	return operands, func(flags string) (found []string) {
		for _, pair := range pairs {
			if among(flags, pair[0]) {
				found = append(found, pair[1])
			}
		}
		return found
	}
}
