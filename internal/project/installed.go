package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// installedBeside is what a package manager leaves beside each manifest.
var installedBeside = map[string][]string{
	"package.json": {"node_modules", ".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"},
	"Cargo.toml":   {"Cargo.lock"},
}

// Installed lists, as globs for a sandbox to carry, the dependencies that the checkout has and the commit lacks.
func Installed(base fs.FS, checkout string) (globs []string) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	_ = fs.WalkDir(base, ".", func(manifest string, _ fs.DirEntry, _ error) error {
		for _, name := range installedBeside[path.Base(manifest)] {
			name = path.Join(path.Dir(manifest), name)
			_, absent := os.Lstat(filepath.Join(checkout, name))
			if _, err := fs.Lstat(base, name); err != nil && absent == nil {
				globs = append(globs, escape.Replace(name))
			}
		}
		return nil
	})
	return globs
}
