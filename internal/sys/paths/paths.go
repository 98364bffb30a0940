// Package paths finds what the paths that people give lead to.
package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Real returns the absolute path, without links, of something that exists.
func Real(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Folder is Real for what must be a folder.
func Folder(name string) (string, error) {
	if info, err := os.Stat(filepath.Clean(name)); errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", name)
	}
	return Real(name)
}

// WithHome expands a leading ~ as a shell would.
func WithHome(name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name+"/", "~/") {
		return home + name[1:]
	}
	return name
}
