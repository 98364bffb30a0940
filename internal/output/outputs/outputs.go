// Package outputs decides what a command's result may replace: an earlier result of its kind that is not an input.
// A file is known by its content and its inode, so no link or other spelling of its path gets past.
package outputs

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
)

// Kind is a sort of file that winnow writes.
type Kind struct {
	name    string
	content func() *regexp.Regexp
}

// Holds reports whether path is a file of this kind.
func (k Kind) Holds(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return k.content().MatchReader(bufio.NewReader(file))
}

// Check refuses a path where writing this kind would lose something. An empty file, such as mktemp's, may go.
func (k Kind) Check(path string, inputs ...string) error {
	info, _ := os.Stat(path) // any fault shows on writing
	switch {
	case info == nil:
		return nil
	case info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case atomicfile.IsStream(path):
		return nil
	}
	if err := Spare(path, inputs...); err != nil || info.Size() == 0 || k.Holds(path) {
		return err
	}
	return fmt.Errorf("the output would replace %s, which is not %s: move it, or write elsewhere",
		filepath.Clean(path), k.name)
}

// Write replaces path whole, if Check allows it.
func (k Kind) Write(path string, write func(io.Writer) error) error {
	if err := k.Check(path); err != nil {
		return err
	}
	return atomicfile.Write(path, write)
}

// Spare refuses a file or folder that is one of the inputs.
func Spare(path string, inputs ...string) error {
	for _, input := range inputs {
		if Same(path, input) {
			return fmt.Errorf("the output would replace %s, which is an input: write elsewhere", input)
		}
	}
	return nil
}

// Files is a set of files, by whatever paths they are reached.
type Files map[[2]uint64]bool

func identity(path string) (id [2]uint64, exists bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return [2]uint64{uint64(stat.Dev), stat.Ino}, err == nil //nolint:unconvert // Dev is narrower on macOS
}

// Add passes over a path that leads nowhere.
func (f Files) Add(path string) {
	if id, exists := identity(path); exists {
		f[id] = true
	}
}

// Has is Same for all that were added, at the cost of one.
func (f Files) Has(path string) bool {
	id, exists := identity(path)
	return exists && f[id]
}

// Same reports whether both paths lead to one file that exists.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
