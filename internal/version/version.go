// Package version says which build of winnow is running.
package version

import "runtime/debug"

const module = "github.com/patchwinnow/winnow"

// String is the module's version as the Go toolchain recorded it, which names the commit for a build from a clone.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
