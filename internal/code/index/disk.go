package index

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// stamp is what the file system says of a path. A program can put back the time of modification, but not that of change.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
	mode                    fs.FileMode // as git keeps it: the type, and whether a file is executable
}

func (s *stamp) code(c *wire.Coder) {
	wire.Int(c, &s.size)
	wire.Int(c, &s.modified)
	wire.Int(c, &s.changed)
	wire.Uint(c, &s.inode)
	wire.Uint(c, &s.mode)
}

func stampAt(folder int, path string, flags int) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(folder, path, &st, flags)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, path, &st, flags)
	}
	if err != nil {
		return stamp{}, err
	}
	s := stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, fs.ModeDevice}
	switch kind := st.Mode & unix.S_IFMT; {
	case kind == unix.S_IFREG && st.Mode&unix.S_IXUSR != 0:
		s.mode = 0o755
	case kind == unix.S_IFREG:
		s.mode = 0o644
	case kind == unix.S_IFDIR:
		s.mode = fs.ModeDir | 0o755
	case kind == unix.S_IFLNK:
		s.mode = fs.ModeSymlink | 0o777
	}
	return s, nil
}

// The times by which two writes must be apart to be sure of different stamps.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 3 * time.Second // where a file system keeps only whole seconds
)

// settledBy reports whether any write after a moment would give another stamp.
func (s stamp) settledBy(moment time.Time) bool {
	tick := fineTick
	if s.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return moment.Sub(time.Unix(0, s.changed)) > tick && moment.Sub(time.Unix(0, s.modified)).Abs() > tick
}

// gone reports whether an error says only that nothing is at a path.
func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// openRegular opens a file that is inside the root whatever links are made meanwhile, and does not wait on a pipe.
func openRegular(root *os.Root, path string) (file *os.File, size int64, err error) {
	if file, err = root.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(err, file.Close(), ErrChanged)
	}
	return file, info.Size(), nil
}

// readRegular reads no more than limit bytes.
func readRegular(root *os.Root, path string, limit int64) ([]byte, error) {
	file, size, err := openRegular(root, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, min(size, limit))
	n, err := io.ReadFull(file, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return content[:n], err
}

// blobHash starts git's id, of a given length, for that many bytes.
func blobHash(idSize int, size int64) hash.Hash {
	sum := sha1.New()
	if idSize == sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

func blobID(idSize int, content []byte) string {
	sum := blobHash(idSize, int64(len(content)))
	sum.Write(content)
	return string(sum.Sum(nil))
}

// digest is what was learnt by reading a file.
type digest struct {
	id     string
	lfID   string // the id with LF for CRLF, if that is another
	binary bool
}

func digestOf(idSize int, content []byte) digest {
	d := digest{id: blobID(idSize, content), binary: textio.IsBinary(content)}
	if !d.binary && bytes.Contains(content, []byte("\r\n")) {
		d.lfID = blobID(idSize, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	}
	return d
}

// digestLarge names a file without holding it in memory.
func digestLarge(ctx context.Context, root *os.Root, path string, idSize int) (digest, error) {
	file, size, err := openRegular(root, path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	sum := blobHash(idSize, size)
	if _, err := io.Copy(sum, io.LimitReader(file, size)); err != nil {
		return digest{}, err
	}
	return digest{id: string(sum.Sum(nil))}, nil
}

// onDisk is the origin of a file in the work tree.
type onDisk struct {
	root  string
	stamp stamp // vouches for a file that has no id
}

func (d *onDisk) read(f *File, _ bool) ([]byte, error) {
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var content []byte
	if f.mode.IsRegular() {
		content, err = readRegular(root, f.Path, f.Size+1)
	} else {
		content, err = readLink(root, f.Path)
	}
	if err == nil && f.id != "" {
		if blobID(len(f.id), content) != f.id {
			return nil, ErrChanged
		}
		return content, nil
	}
	if now, _ := stampAt(unix.AT_FDCWD, d.root+"/"+f.Path, unix.AT_SYMLINK_NOFOLLOW); now != d.stamp {
		return nil, ErrChanged
	}
	return content, err
}

func readLink(root *os.Root, path string) ([]byte, error) {
	target, err := root.Readlink(path)
	return []byte(target), err
}
