// Package version says which build of winnow is running.
package version

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/patchwinnow/winnow"

// exported is filled in by git archive, whose copy of the source has no repository to ask.
const exported = "$Format:source-%h$"

// String is the module's version as the Go toolchain recorded it. For a build from a
// clone that names the tag or commit, and ends in +dirty if files had changed.
func String() string {
	// This comes first, since the toolchain takes any repository around the source for ours.
	if !strings.HasPrefix(exported, "$") {
		return exported
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			// A replaced module is not the version that was asked for.
			if m.Path == module && m.Version != "" && m.Replace == nil {
				return m.Version
			}
		}
	}
	return "(devel)"
}
