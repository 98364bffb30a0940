package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A wrapper is a program that runs the command in its arguments. Flag lists are separated by spaces.
type wrapper struct {
	valued   string // flags that take the next word
	chdir    string // flags whose value is the command's folder
	opaque   string // flags with which the arguments are no plain command
	operands int    // words between the flags and the command
	assigns  bool   // NAME=value words may come before the command
}

var wrappers = map[string]wrapper{
	"bundle exec": {},
	"command":     {opaque: "-v -V"},
	"conda run":   {valued: "-n --name -p --prefix", chdir: "--cwd"},
	"cross-env":   {assigns: true},
	"env":         {valued: "-u --unset", chdir: "-C --chdir", opaque: "-S --split-string", assigns: true},
	"exec":        {valued: "-a"},
	"nice":        {valued: "-n --adjustment"},
	"nohup":       {},
	"npm exec":    {valued: "-p --package -w --workspace", opaque: "-c --call"},
	"npx":         {valued: "-p --package -w --workspace", opaque: "-c --call"},
	"pdm run":     {valued: "-p --project --venv"},
	"pipenv run":  {},
	"pnpm exec":   {},
	"poetry run":  {},
	"setsid":      {},
	"stdbuf":      {valued: "-i -o -e"},
	"sudo":        {valued: "-u --user -g --group", chdir: "-D --chdir", assigns: true},
	"time":        {valued: "-f --format -o --output"},
	"timeout":     {valued: "-k --kill-after -s --signal", operands: 1},
	"uv run": {
		valued: "-p --python -w --with --with-editable --with-requirements --extra --no-extra --group --no-group " +
			"--only-group --package --project --env-file --index --default-index --resolution --config-file --cache-dir",
		chdir:  "--directory",
		opaque: "-m --module",
	},
	"xvfb-run":  {valued: "-n --server-num -s --server-args -e --error-file -f --auth-file"},
	"yarn exec": {},
}

// peel returns the words of the innermost command, and records in s what its wrappers set.
func (w *walker) peel(words []*syntax.Word, s *scope) []*syntax.Word {
	args := w.texts(words)
	for len(args) > 1 {
		name, next := path.Base(args[0]), 1
		if _, ok := wrappers[name]; !ok {
			name, next = name+" "+args[1], 2
		}
		wrap, ok := wrappers[name]
		if !ok {
			break
		}
		inner := *s
		next = wrap.skipFlags(args, next, &inner) + wrap.operands
		for wrap.assigns && next < len(args) && w.assignWord(words[next], &inner) {
			next++
		}
		if next >= len(args) {
			break
		}
		inner.via = append(slices.Clip(inner.via), name)
		*s, words, args = inner, words[next:], args[next:]
	}
	return words
}

// skipFlags returns the index of the first word from i on that is no flag, or len(args) if no command follows.
func (wrap wrapper) skipFlags(args []string, i int, s *scope) int {
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if flag == "--" {
			return i + 1
		}
		if among(wrap.opaque, flag) {
			return len(args)
		}
		if !joined && i+1 < len(args) && (among(wrap.valued, flag) || among(wrap.chdir, flag)) {
			i++
			value = args[i]
		}
		if among(wrap.chdir, flag) {
			s.cd(value)
		}
	}
	return i
}

// IsShell reports whether program is the name of a Bourne-style shell.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, program)
}

// inlineScript returns the index of the script in `sh -c SCRIPT`, or 0.
func inlineScript(args []string) int {
	if !IsShell(path.Base(args[0])) {
		return 0
	}
	inline := false
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			inline = inline || strings.Contains(arg, "c")
			if strings.ContainsAny(arg, "oO") {
				i++
			}
		case inline:
			return i
		default:
			return 0
		}
	}
	return 0
}
