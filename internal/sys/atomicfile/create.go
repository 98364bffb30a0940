package atomicfile

import (
	"io"
	"os"
	"path/filepath"
)

// Create is Write for a path whose folder may not exist yet.
func Create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return Write(path, write)
}
