package project

import (
	"context"
	"io/fs"
)

// Environments lists the virtual environments that may be those of the Python project in dir, the likeliest first.
func Environments(ctx context.Context, base fs.FS, checkout, dir string) []string {
	return folder{base: base, checkout: checkout, dir: dir}.environments(ctx)
}
