package graph

import "github.com/patchwinnow/winnow/internal/code/index"

// IsAlwaysBuilt reports whether neither its name nor a constraint keeps a Go file out of any build.
func IsAlwaysBuilt(f *index.File) bool { return buildConstraint(f) == "" }
