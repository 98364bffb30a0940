package runner

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/patchwinnow/winnow/internal/shell"
)

//go:embed hooks/shim.sh hooks/tools hooks/python/*.py hooks/python/winnow_capture/*.py hooks/node
var hookFiles embed.FS

// markerVariable holds the hooks' folder. Hooks act only while it is set, and the first runner
// to start unsets it, so that the runners which its tests start are neither heard nor disturbed.
const markerVariable = "WINNOW_CAPTURE"

// hooksPrefix starts the name of the hooks' folder.
const hooksPrefix = "capture-"

// maxFilterBytes keeps a filter well below the 128 KiB that Linux allows one argument.
const maxFilterBytes = 64 << 10

// A Setup is a command while runners instrument it. They edit Script rather than Env, because only
// the command's own shell knows what PATH or PYTHONPATH a container adds.
type Setup struct {
	Options
	survey
	results *results
	readers []lineReader      // of stdout
	hooks   string            // the folder of the hooks and their events; "" if none
	prelude []string          // shell code that precedes the command
	files   map[string]string // text to append to files in hooks
	shimmed bool              // something calls the shim
	err     error
}

func (s *Setup) instrument() error {
	auto, refreshers := s.Spec.format == formatAuto, able[refresher](s.possible)
	if needed := auto && len(s.possible) > 0 || s.opaque && (auto || s.Listen) || s.Fresh && len(refreshers) > 0; !needed {
		return nil
	}
	if s.Scratch == "" || strings.Contains(s.Scratch, ":") {
		return fmt.Errorf("the scratch folder %q cannot go on PATH: it is unnamed or has a colon in it", s.Scratch)
	}
	if s.hooks, s.err = os.MkdirTemp(s.Scratch, hooksPrefix); s.err != nil {
		return fmt.Errorf("instrumenting the test command: %w", s.err)
	}
	s.before("export " + markerVariable + "=" + shell.Quote(s.hooks))
	only, stems := selection(s.Only)
	settings := map[string]any{
		"root": strings.TrimRight(s.Dir, "/"), "only": only, "stems": stems, "lenient": s.Lenient, "wary": s.Wary,
	}
	encoded, _ := json.Marshal(settings) // strings always encode
	flag := map[bool]string{true: "yes"}
	s.files = map[string]string{eventsFile: "", "settings.json": string(encoded), "settings.sh": fmt.Sprintf(
		"w_report=%s w_fresh=%s w_narrowed=%s\n", flag[auto], flag[s.Fresh], flag[len(s.Only) > 0])}
	if auto {
		s.attach()
	} else {
		for _, r := range refreshers {
			r.Refresh(s)
		}
	}
	if s.opaque && (auto || s.Listen) {
		s.hookPython()
		if !s.Overhear {
			s.hookNode()
		}
	}
	// One line, so that the shell's messages keep the user's line numbers.
	s.Script = strings.Join(append(s.prelude, s.Script), "; ")
	return cmp.Or(s.err, s.write())
}

func (s *Setup) attach() {
	if len(s.ForkBefore) > 0 {
		s.prepareFork()
	}
	for _, r := range s.possible {
		if len(s.Only) > 0 {
			r.(rerunner).Narrow(s) // Start has checked
		}
		r.Attach(s)
	}
	if s.opaque {
		for _, r := range able[hooker](runners) {
			r.Hook(s)
		}
	}
}

// before adds shell code ahead of the command, once.
func (s *Setup) before(code string) {
	if !slices.Contains(s.prelude, code) {
		s.prelude = append(s.prelude, code)
	}
}

// edit rewrites the command's own calls of a runner. Those in files are out of its reach.
func (s *Setup) edit(r Runner, splice func(shell.Call) shell.Splice) {
	script, err := shell.Rewrite(s.Script, func(call shell.Call) []shell.Splice {
		if found, _ := runnerOf(shell.Step{Call: call}); found != r {
			return nil
		}
		return []shell.Splice{splice(call)}
	})
	s.Script, s.err = script, cmp.Or(s.err, err)
}

// addArguments appends words to the command's own calls of a runner.
func (s *Setup) addArguments(r Runner, words ...string) {
	s.checkFilter(strings.Join(words, " "))
	s.edit(r, func(c shell.Call) shell.Splice { return shell.Splice{From: len(c.Args), To: len(c.Args), Words: words} })
}

// setFilter gives the shim a variable that selects tests.
func (s *Setup) setFilter(name, value string) {
	s.checkFilter(value)
	s.files["settings.sh"] += name + "=" + shell.Quote(value) + "\n"
}

func (s *Setup) checkFilter(text string) {
	if len(text) > maxFilterBytes || strings.Contains(text, "\x00") {
		s.err = ErrCannotNarrow
	}
}

// wanted lists what the first group of id finds in Only or, failing that, a name that selects nothing.
func (s *Setup) wanted(id *regexp.Regexp) (names []string) {
	for _, test := range s.Only {
		if m := id.FindStringSubmatch(test); m != nil {
			names = append(names, m[1])
		}
	}
	if names == nil {
		return []string{"WinnowSelectsNoTest"}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// anyOf turns names into a pattern, overwriting them.
func anyOf(names []string) string {
	for i, name := range names {
		names[i] = patternOf(name)
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// intercept sends every call of a runner through the shim, which runs hooks/tools/TOOL.sh first.
// The command's own calls name the shim, however PATH has changed by then.
func (s *Setup) intercept(r Runner, tool string) {
	s.shimmed = true
	s.edit(r, func(c shell.Call) shell.Splice {
		if hasAny(c.Via, "npx", "npm exec") { // they would take the shim for the name of a package
			return shell.Splice{}
		}
		return shell.Splice{Words: []string{"/bin/sh", filepath.Join(s.hooks, "shim.sh")}}
	})
	if s.hidden[r] {
		s.shim(tool)
	}
}

// shim puts the shim on PATH under the name of a tool, if that exists.
func (s *Setup) shim(tool string) {
	s.shimmed = true
	s.files[filepath.Join("bin", tool, tool)] = fmt.Sprintf("#!/bin/sh\nexec /bin/sh %s %s \"$@\"\n",
		shell.Quote(filepath.Join(s.hooks, "shim.sh")), tool)
	s.before(fmt.Sprintf(`if command -v %s >/dev/null; then export PATH=%s:"$PATH"; fi`,
		tool, shell.Quote(filepath.Join(s.hooks, "bin", tool))))
}

// noteStreams lets the shim tell whether something else reads a runner's output.
func (s *Setup) noteStreams() {
	s.before(`{ WINNOW_STDOUT=$(ls -diL /dev/fd/8 2>/dev/null || :); } 8>&1; ` +
		`{ WINNOW_STDERR=$(ls -diL /dev/fd/8 2>/dev/null || :); } 8>&2; export WINNOW_STDOUT WINNOW_STDERR`)
}

// uses reports whether the command can come to read a file of the hooks' folder. Each run has its own copies,
// and making them is much of what a quick one costs.
func (s *Setup) uses(name string) bool {
	switch top, _, _ := strings.Cut(name, "/"); top {
	case "shim.sh", "settings.sh", "tools":
		return s.shimmed
	case "python":
		return s.opaque && (path.Base(name) != "warm.py" || len(s.ForkBefore) > 0) && (path.Base(name) != "meddling.py" || s.Wary)
	case "node":
		return s.opaque
	}
	return true
}

// write fills the hooks' folder. In a container the command may run as another user,
// so all of it is readable and the events are writable; the scratch folder keeps others out.
func (s *Setup) write() error {
	err := fs.WalkDir(hookFiles, "hooks", func(file string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(file, "hooks/"); err == nil && !entry.IsDir() && s.uses(name) {
			var embedded []byte
			embedded, err = hookFiles.ReadFile(file)
			s.files[name] = string(embedded) + s.files[name]
		}
		return err
	})
	made := map[string]bool{".": true}
	for name, content := range s.files {
		if !s.uses(name) {
			continue
		}
		if folder := path.Dir(name); !made[folder] {
			made[folder], err = true, errors.Join(err, os.MkdirAll(filepath.Join(s.hooks, folder), 0o755))
		}
		err = errors.Join(err, writeExecutable(filepath.Join(s.hooks, name), content))
	}
	if copies := filepath.Join(s.hooks, recordingsFolder); s.shimmed {
		err = errors.Join(err, os.Mkdir(copies, 0o755), os.Chmod(copies, 0o777))
	}
	return errors.Join(err, os.Chmod(s.hooks, 0o755), os.Chmod(filepath.Join(s.hooks, eventsFile), 0o666))
}

// writeExecutable holds off forks while the file is open: a child that inherited
// the descriptor would make running the file fail with "text file busy".
func writeExecutable(name, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, []byte(content), 0o755)
}
