package runner

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/patchwinnow/winnow/internal/shell"
)

//go:embed hooks/shim.sh hooks/python/*.py hooks/python/winnow_capture/*.py hooks/node/*.cjs hooks/node/*.mjs
var hookFiles embed.FS

// markerVariable holds the hooks' folder. Hooks act only while it is set, and the first runner
// to start unsets it, so that the runners which its tests start are neither heard nor disturbed.
const markerVariable = "WINNOW_CAPTURE"

// An installation is the hooks of one command and the shell code that leads to them.
type installation struct {
	dir     string
	prelude []string
	files   map[string]string
}

// instrument rewrites c.Script. Variables are set there rather than in c.Env, because only
// the command's own shell knows what PATH or PYTHONPATH a container adds.
func (c *Capture) instrument(o Options, s survey) error {
	auto := o.Spec.format == formatAuto
	needed := auto && (s.opaque || len(s.possible) > 0) || o.Fresh && s.possible[goTest]
	if !s.valid || !needed {
		return nil
	}
	filters, err := narrow(o.Only, s)
	if err != nil {
		return err
	}
	if o.Scratch == "" {
		return errors.New("instrumenting the test command needs a scratch folder")
	}
	if c.hooks, err = os.MkdirTemp(o.Scratch, "capture-"); err != nil {
		return fmt.Errorf("instrumenting the test command: %w", err)
	}
	if strings.Contains(c.hooks, ":") {
		return fmt.Errorf("the scratch folder %q cannot go on PATH, since it has a colon in it", o.Scratch)
	}
	in := installation{dir: c.hooks, files: map[string]string{}}
	in.prelude = append(in.prelude, "export "+markerVariable+"="+shell.Quote(in.dir))
	in.configure(o, filters)

	script, err := shell.Rewrite(o.Script, func(call shell.Call) []shell.Splice { return in.edit(call, auto, filters) })
	if err != nil {
		return err
	}
	in.shimRunners(s, auto)
	if auto && s.opaque {
		script = in.hookNode(in.hookPython(script, o.Env, s), s)
	}
	// One line, so that the shell's messages keep the user's line numbers.
	c.Script = strings.Join(append(in.prelude, script), "; ")
	if err := in.write(); err != nil {
		return fmt.Errorf("instrumenting the test command: %w", err)
	}
	return nil
}

// configure writes what the hooks need to know of the options.
func (in *installation) configure(o Options, f filters) {
	settings, _ := json.Marshal(map[string]any{"root": strings.TrimRight(o.Dir, "/"), "only": append([]string{}, o.Only...)}) // strings always encode
	in.files["settings.json"] = string(settings)
	flag := map[bool]string{true: "yes"}
	in.files["settings.sh"] = fmt.Sprintf("w_report=%s w_fresh=%s w_narrowed=%s\nw_go_filter=%s\nw_cargo_filter=%s\nw_node_filter=%s\n",
		flag[o.Spec.format == formatAuto], flag[o.Fresh], flag[len(o.Only) > 0],
		shell.Quote(f.goRun), shell.Quote(shell.Join(f.cargo)), shell.Quote(shell.Join(f.node)))
	in.files[eventsFile] = ""
}

// edit sends a runner that the command calls itself through the shim, however PATH has changed by then.
func (in *installation) edit(c shell.Call, auto bool, f filters) []shell.Splice {
	runner, _ := runnerOf(c)
	// These wrappers would take the shim for the name of a package.
	byPackageName := hasAny(c.Via, "npx", "npm exec")
	switch {
	case runner == maven && f.maven != nil:
		return []shell.Splice{{From: len(c.Args), To: len(c.Args), Words: f.maven}}
	case runner == goTest, auto && runner == cargo, auto && runner == nodeTest && !byPackageName:
		return []shell.Splice{{Words: []string{"/bin/sh", filepath.Join(in.dir, "shim.sh")}}}
	}
	return nil
}

// shimRunners reaches the runners that take their instructions only as arguments.
func (in *installation) shimRunners(s survey, auto bool) {
	if s.possible[goTest] || s.possible[cargo] {
		// The identities of the command's own streams tell the shim whether something else reads the runner's.
		in.prelude = append(in.prelude, `{ WINNOW_STDOUT=$(ls -diL /dev/fd/8 2>/dev/null || :); } 8>&1`,
			`{ WINNOW_STDERR=$(ls -diL /dev/fd/8 2>/dev/null || :); } 8>&2`, "export WINNOW_STDOUT WINNOW_STDERR")
	}
	if s.hidden[goTest] {
		in.shim("go")
	}
	if auto && s.hidden[cargo] {
		in.shim("cargo")
	}
	if auto && (s.possible[nodeTest] || s.mentions("NODE_OPTIONS")) {
		in.shim("node")
	}
}

// shim puts the shim on PATH under the names of those tools that exist.
func (in *installation) shim(tools ...string) {
	for _, tool := range tools {
		bin := filepath.Join("bin", tool)
		in.files[filepath.Join(bin, tool)] = fmt.Sprintf("#!/bin/sh\nexec /bin/sh %s %s \"$@\"\n", shell.Quote(filepath.Join(in.dir, "shim.sh")), tool)
		in.prelude = append(in.prelude, fmt.Sprintf("if command -v %s >/dev/null; then export PATH=%s:\"$PATH\"; fi", tool, shell.Quote(filepath.Join(in.dir, bin))))
	}
}

func (in *installation) hookPython(script string, env []string, s survey) string {
	const name = "PYTHONPATH"
	folder := shell.Quote(filepath.Join(in.dir, "python"))
	hasValue := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" })
	// Code that reads an unset PYTHONPATH must find it unset: "src:$PYTHONPATH" then includes the current folder.
	mayRead := s.mentions(name) || strings.Contains(script, "$"+name) || strings.Contains(script, "${"+name)
	if hasValue || !mayRead {
		in.prelude = append(in.prelude, "export "+name+"="+folder+`"${PYTHONPATH:+:$PYTHONPATH}"`)
	}
	if s.mentions(name) || mayRead && !hasValue {
		in.shim("python", "python3", "pytest", "coverage", "tox", "uv", "poetry")
	}
	return shell.RewriteVariable(script, name, func(value string) string {
		if strings.Trim(value, `"'`) == "" { // an empty entry would mean the current folder
			return folder
		}
		return folder + ":" + value
	})
}

func (in *installation) hookNode(script string, s survey) string {
	const name = "NODE_OPTIONS"
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	option := `--require "` + escape.Replace(filepath.Join(in.dir, "node", "preload.cjs")) + `"`
	in.files["settings.sh"] += "w_node_option=" + shell.Quote(option) + "\n"
	if !s.mentions(name) {
		in.prelude = append(in.prelude, "export "+name+"="+shell.Quote(option)+`"${NODE_OPTIONS:+ $NODE_OPTIONS}"`)
	}
	return shell.RewriteVariable(script, name, func(value string) string { return shell.Quote(option+" ") + value })
}

// write fills the hooks' folder. In a container the command may run as another user,
// so all of it is readable and the events are writable; the scratch folder keeps others out.
func (in *installation) write() error {
	hooks, err := fs.Sub(hookFiles, "hooks")
	if err != nil {
		return err
	}
	if err := os.CopyFS(in.dir, hooks); err != nil {
		return err
	}
	for name, content := range in.files {
		name = filepath.Join(in.dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := writeExecutable(name, content); err != nil {
			return err
		}
	}
	return errors.Join(os.Chmod(in.dir, 0o755), os.Chmod(filepath.Join(in.dir, eventsFile), 0o666))
}

// writeExecutable holds off forks while the file is open: a child that inherited
// the descriptor would make running the file fail with "text file busy".
func writeExecutable(name, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, []byte(content), 0o755)
}
