package compilers

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// finderSource imports nothing from the project. Of the checkout, only an environment kept inside it counts.
// A search can load code, so each has a fork of its own, and no answer depends on the other questions.
const finderSource = `
import sys
del sys.path[0]
import importlib.util, os, signal
root = os.path.realpath(".") + os.sep
sys.path[:0] = [folder for folder in sys.argv[1:] if os.path.isabs(folder)]
for module in map(os.fsdecode, sys.stdin.buffer.read().split(b"\n")):
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        continue
    try:
        signal.alarm(10)
        spec = importlib.util.find_spec(module)
        places = list(spec.submodule_search_locations or [spec.origin]) if spec else []
        found = any(not os.path.isabs(p) or not os.path.realpath(p).startswith(root) or "site-packages" in p for p in places)
        os.write(1, os.fsencode("\n%s %s\n" % (found, module)))
    finally:
        os._exit(0)
`

// Finds says which top-level modules the interpreter has from outside Dir, with more folders on its path.
// Those of which it cannot tell are left out.
func (p *Pool) Finds(ctx context.Context, modules, folders []string) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, compileLimit+time.Duration(len(modules))*10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Python, append([]string{"-B", "-E", "-c", finderSource}, folders...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = p.Dir, p.Env, strings.NewReader(strings.Join(modules, "\n")), time.Second
	out, _ := cmd.Output() // a failure shows in the answers that are missing
	found := map[string]bool{}
	for line := range strings.SplitSeq(string(out), "\n") {
		if answer, module, _ := strings.Cut(line, " "); answer == "True" || answer == "False" {
			found[module] = answer == "True"
		}
	}
	return found
}
