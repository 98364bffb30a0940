package runner

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

// nodeScript returns the arguments of node that follow its own flags.
func nodeScript(args []string) []string {
	return operands(args, "-r", "--require", "--import", "--loader", "--env-file", "--conditions",
		"--test-reporter", "--test-reporter-destination")
}

// nodeCommand returns the JavaScript program that a call runs, without folder or version, and its arguments.
func nodeCommand(c shell.Call) (name string, args []string) {
	switch args = c.Args; c.Program() {
	case "node":
		args = nodeScript(args[1:])
	case "yarn", "pnpm":
		args = operands(args[1:])
	}
	name, _, _ = strings.Cut(path.Base(first(args)), "@")
	return name, args[min(1, len(args)):]
}

// preloadNode has every Node process call what a file in hooks/node exports.
func (s *Setup) preloadNode(file string) {
	s.files["node/preload.cjs"] += fmt.Sprintf("if (wanted()) require(%q)(wanted);\n", "./"+file)
}

// hookNode makes every Node process load hooks/node/preload.cjs.
func (s *Setup) hookNode() {
	const name = "NODE_OPTIONS"
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	option := `--require "` + escape.Replace(filepath.Join(s.hooks, "node", "preload.cjs")) + `"`
	export := "export " + name + "=" + shell.Quote(option) + `"${NODE_OPTIONS:+ $NODE_OPTIONS}"`
	s.files["tools/node.sh"] += "case $NODE_OPTIONS in *" + shell.Quote(option) + "*) ;; *) " + export + " ;; esac\n"
	if s.plan.Mentions(name) {
		s.shim("node")
	} else {
		s.before(export)
	}
	s.Script = shell.RewriteVariable(s.Script, name, func(value string) string { return shell.Quote(option+" ") + value })
}
