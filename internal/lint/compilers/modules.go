package compilers

import (
	"context"
	"os/exec"
	"strings"
)

// finderSource imports nothing from the project. Of the checkout, only an environment kept inside it counts.
const finderSource = `
import sys
del sys.path[0]
import importlib.util, os
root, module = os.path.realpath(".") + os.sep, sys.argv[1]
sys.path[:0] = [folder for folder in sys.argv[2:] if os.path.isabs(folder)]
spec = importlib.util.find_spec(module)
places = list(spec.submodule_search_locations or [spec.origin]) if spec else []
print(any(not os.path.isabs(p) or not os.path.realpath(p).startswith(root) or "site-packages" in p for p in places))
`

// Finds reports whether the interpreter, with more folders on its path, has a top-level module from outside Dir.
func (p *Pool) Finds(ctx context.Context, module string, folders []string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, compileLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Python, append([]string{"-B", "-E", "-c", finderSource, module}, folders...)...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	out, err := cmd.Output()
	return strings.HasSuffix(strings.TrimSpace(string(out)), "True"), err
}
