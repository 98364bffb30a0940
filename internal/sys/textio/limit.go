package textio

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// TooLarge is the limit, in bytes, that an input has passed.
type TooLarge int64

func (t TooLarge) Error() string {
	if t < 1<<20 {
		return fmt.Sprintf("it is larger than the limit of %d KiB", t>>10)
	}
	return fmt.Sprintf("it is larger than the limit of %d MiB", t>>20)
}

// Limited fails with TooLarge, where io.LimitedReader would pass a part off as the whole.
type Limited struct {
	R     io.Reader
	Limit int64
	used  int64
}

// Read fills p if it can, since json.Decoder scans a run of blanks anew after each read.
func (l *Limited) Read(p []byte) (n int, err error) {
	p = p[:min(int64(len(p)), l.Limit+1-l.used)]
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = l.R.Read(p[n:])
	}
	if l.used += int64(n); l.used > l.Limit {
		err = TooLarge(l.Limit)
	}
	return n, err
}

// Renew starts the count again, for a limit on each record of a stream.
func (l *Limited) Renew() { l.used = 0 }

// ReadPath is os.ReadFile with a limit. The path may be a pipe.
func ReadPath(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(&Limited{R: file, Limit: limit})
	if errors.Is(err, TooLarge(limit)) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, err
}

// ErrNotRegular is ReadFile's error for a folder, a pipe or a link that the tree does not follow.
var ErrNotRegular = errors.New("it is not a regular file")

// ReadFile is fs.ReadFile with a limit. It asks for the size first, since a commit's file is loaded when it is opened.
func ReadFile(tree fs.FS, name string, limit int64) ([]byte, error) {
	switch info, err := fs.Stat(tree, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > limit:
		return nil, TooLarge(limit)
	}
	return fs.ReadFile(tree, name)
}

// Buffer holds a program's output up to a limit. It drops the rest, so that the program can still end.
type Buffer struct {
	Limit int
	Data  []byte
	Over  bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	if b.Over = b.Over || len(b.Data)+len(p) > b.Limit; !b.Over {
		b.Data = append(b.Data, p...)
	}
	return len(p), nil
}
