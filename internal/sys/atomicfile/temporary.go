package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var temporaryName = lazy.Regexp(`^\.winnow-[A-Z2-7]{26,}\.tmp$`)

// newTemporary makes a file in folder, which is "" or ends with a slash. It is locked for as long as it is open,
// which tells it from one whose writer was killed.
func newTemporary(folder string) (*os.File, error) {
	for {
		file, err := os.OpenFile(folder+".winnow-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // where there are no locks, nothing is swept either
		if _, err := os.Lstat(file.Name()); !errors.Is(err, fs.ErrNotExist) {
			return file, nil
		}
		_ = file.Close() // it was swept before it could be locked
	}
}

// sweep removes the temporary files of killed writers. What it cannot remove does no harm.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !temporaryName().MatchString(entry.Name()) {
			continue
		}
		if file, err := os.Open(folder + entry.Name()); err == nil {
			if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
				_ = os.Remove(file.Name())
			}
			_ = file.Close()
		}
	}
}
