package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// A recipeTool reads a file of rules. Its lists are separated by spaces.
type recipeTool struct{ files, fileFlags, dirFlags, goals string }

var recipeTools = map[string]recipeTool{
	"make": {"GNUmakefile makefile Makefile", "-f --file --makefile", "-C --directory", ""},
	"just": {"justfile Justfile .justfile", "-f --justfile", "-d --working-directory", ""},
	"tox":  {"tox.ini", "-c --conf", "", "commands commands_pre commands_post"},
}

type rule struct{ targets, needs, lines []string }

// A cookbook holds the rules of one call's files.
type cookbook struct {
	rules         []*rule
	values, given map[string]string // variables of the files, and of the command line
}

var (
	assignment = lazy.Regexp(`^(?:export +|override +)?(\w+)[ \t]*([:?+]*)=[ \t]*([^#]*)`)
	reference  = lazy.Regexp(`\$[$@<^]|\$[({]\w+[)}]|\{\{ *\w+ *\}\}|\{(?:env_?python|toxinidir|tox_root|posargs[^}]*)\}`)
	include    = lazy.Regexp(`^(?:[-s]?include|import\??) +([^#]+)`)
	ruleHead   = lazy.Regexp(`^@?([^#:]+)::?([^;#]*)(?:;(.*))?`)
)

// recipes follows a call of make, just or tox. Text cannot tell every rule that will run, so all are offered.
func (p *Plan) recipes(s *Step) {
	name, args := strings.Replace(s.Program(), "gmake", "make", 1), s.Args[1:]
	if slices.Contains(s.Modules, "tox") {
		name, args = "tox", args[slices.Index(args, "tox")+1:]
	}
	tool, ok := recipeTools[name]
	if !ok {
		return
	}
	words, values := options(args, tool.fileFlags+" "+tool.dirFlags)
	dir, files := p.join(s.Dir, path.Join(values(tool.dirFlags)...)), values(tool.fileFlags)
	if files == nil {
		files = slices.DeleteFunc(strings.Fields(tool.files), func(f string) bool { return !s.Exists(p.join(dir, f)) })
	} else if name != "make" && values(tool.dirFlags) == nil { // the others work beside their file
		dir, files = p.join(dir, path.Dir(files[0])), []string{path.Base(files[0])}
	}
	here := path.Join(top, dir)
	b := cookbook{given: map[string]string{}, values: map[string]string{
		"$": "$", "MAKE": "make", "PYTHON": "python", "envpython": "python", "env_python": "python",
		"CURDIR": here, "PWD": here, "toxinidir": here, "tox_root": here,
	}}
	goals := strings.Fields(tool.goals)
	for _, word := range words {
		if variable, value, ok := strings.Cut(word, "="); ok {
			b.given[variable] = value
		} else if strings.Trim(word, "0123456789") != "" { // not the value of -j
			goals = append(goals, word)
		}
	}
	seen := map[string]bool{}
	for _, file := range files {
		p.readRules(&b, dir, file, name, seen)
	}
	asked := b.reached(goals)
	for _, r := range b.rules {
		b.values["@"], b.values["^"] = r.targets[0], strings.Join(r.needs, " ")
		b.values["<"], _, _ = strings.Cut(b.values["^"], " ")
		for _, line := range r.lines {
			text := b.expand(strings.TrimLeft(line, " \t@+-"))
			p.script(Script{Origin: InRecipe, Text: text, Dir: dir, Target: r.targets[0], Unasked: !asked[r], Caller: s})
		}
	}
}

func (p *Plan) readRules(b *cookbook, dir, file, tool string, seen map[string]bool) {
	if file = p.join(dir, file); seen[file] {
		return
	}
	seen[file], p.Recipes[file] = true, p.read(file)
	current := &rule{}
	for line := range strings.SplitSeq(strings.ReplaceAll(p.Recipes[file], "\\\n", " "), "\n") {
		m := assignment().FindStringSubmatch(strings.TrimLeft(line, " "))
		if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ") && (tool != "make" || m == nil) {
			current.lines = append(current.lines, line)
		} else if m != nil && tool == "tox" {
			current = &rule{targets: m[1:2], lines: m[3:]}
			b.rules = append(b.rules, current)
		} else if m != nil {
			b.assign(m[1], m[2], strings.TrimSpace(m[3]), tool)
		} else if m := include().FindStringSubmatch(line); m != nil {
			for name := range strings.FieldsSeq(b.expand(m[1])) {
				p.readRules(b, dir, strings.Trim(name, `"'`), tool, seen)
			}
		} else if m := ruleHead().FindStringSubmatch(line); m != nil && tool != "tox" {
			current = &rule{strings.Fields(b.expand(m[1])), strings.Fields(b.expand(m[2])), m[3:]}
			if len(current.targets) > 0 {
				b.rules = append(b.rules, current)
			}
		}
	}
}

func (b *cookbook) assign(name, operator, value, tool string) {
	switch value = b.expand(value); {
	case strings.HasPrefix(value, "$(shell "): // as in GO := $(shell which go)
		value = strings.ToLower(name)
	case operator == "+":
		value = b.values[name] + " " + value
	case tool == "just":
		value = strings.Trim(value, `"'`)
	}
	b.values[name] = value
}

func (b *cookbook) expand(text string) string {
	text = reference().ReplaceAllStringFunc(text, func(ref string) string {
		name := strings.Trim(ref[1:], "(){} ")
		return cmp.Or(b.given[name], b.values[name])
	})
	return text[:min(len(text), 4096)] // variables can double in size at each step
}

// reached finds the rules of the goals, or of the default goal, and of their prerequisites.
func (b *cookbook) reached(goals []string) map[*rule]bool {
	ordinary := func(r *rule) bool { return !strings.ContainsAny(r.targets[0][:1], ".%") }
	if i := slices.IndexFunc(b.rules, ordinary); len(goals) == 0 && i >= 0 {
		goals = []string{b.rules[i].targets[0]}
	}
	asked := map[*rule]bool{}
	for ; len(goals) > 0; goals = goals[1:] {
		makes := func(target string) bool { return matches(strings.Replace(target, "%", "*", 1), goals[0]) }
		for _, r := range b.rules {
			if !asked[r] && slices.ContainsFunc(r.targets, makes) {
				asked[r], goals = true, append(goals, r.needs...)
			}
		}
	}
	return asked
}
