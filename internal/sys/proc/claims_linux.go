package proc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// warden holds the claims of one command. Each is a lock on one byte of the register, so that they
// hold between processes and vanish with the supervisor.
type warden struct {
	Claims
	tap       *tap
	created   []string    // new paths in the shared folders, in order
	displaced chan string // gets the first name that another command holds
}

func newWarden(c Claims) *warden { return &warden{Claims: c, displaced: make(chan string, 1)} }

func releaseClaims() {
	_ = unix.FcntlFlock(registerFile, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}

// await takes all of Await or none, so that two commands cannot wait for each other.
func (w *warden) await(stop <-chan request) bool {
	for slices.ContainsFunc(w.Await, func(name string) bool { return !claim(name) }) {
		releaseClaims()
		select {
		case <-stop:
			return false
		case <-time.After(pollInterval):
		}
	}
	return true
}

func lockOf(name string) *unix.Flock_t {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(hash.Sum32()), Len: 1}
}

func claim(name string) bool {
	return !errors.Is(unix.FcntlFlock(registerFile, unix.F_OFD_SETLK, lockOf(name)), unix.EAGAIN)
}

func isFree(name string) bool {
	lock := lockOf(name)
	return unix.FcntlFlock(registerFile, unix.F_OFD_GETLK, lock) != nil || lock.Type == unix.F_UNLCK
}

// watchThread covers this thread and all that it starts, and reports whether the kernel allows that.
func (w *warden) watchThread() bool {
	calls := []watchedCall{{number: unix.SYS_BIND, argument: 1}, {number: unix.SYS_CONNECT, argument: 1}}
	if len(w.Shared) > 0 {
		calls = append(calls, creatingCalls()...)
	}
	w.tap = tapThread(calls, w.admit)
	return w.tap != nil
}

// admit decides whether a call may go on.
func (w *warden) admit(call heldCall) bool {
	name := w.nameOf(call)
	// A client takes nothing, but must not reach another command's server.
	if name == "" || call.number == unix.SYS_CONNECT && isFree(name) {
		return true
	}
	if !claim(name) {
		select {
		case w.displaced <- name:
		default:
		}
		return false
	}
	if _, err := os.Lstat(name); filepath.IsAbs(name) && errors.Is(err, fs.ErrNotExist) {
		w.created = append(w.created, name)
	}
	return true
}

// nameOf is "" for a call that takes nothing that commands share.
func (w *warden) nameOf(call heldCall) string {
	argument, length := call.data, call.next
	if call.number == unix.SYS_BIND || call.number == unix.SYS_CONNECT {
		if length < 4 || length > uint64(len(argument)) {
			return ""
		}
		family, address := binary.NativeEndian.Uint16(argument), argument[2:length]
		port := binary.BigEndian.Uint16(address)
		switch {
		case family == unix.AF_UNIX && address[0] != 0:
			argument = address
		case family == unix.AF_UNIX && w.Network:
			return fmt.Sprintf("socket %q", address[1:])
		case (family == unix.AF_INET || family == unix.AF_INET6) && w.Network && port != 0:
			return fmt.Sprint("port ", port)
		default:
			return ""
		}
	}
	text, _, _ := bytes.Cut(argument, []byte{0})
	path := filepath.Clean(string(text))
	if !filepath.IsAbs(path) {
		folder, _ := os.Readlink(call.folder)
		path = filepath.Join(folder, path)
	}
	holds := func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
	// Every Java process makes that folder, and keeps to a file of its own in it.
	if !slices.ContainsFunc(w.Shared, holds) || slices.ContainsFunc(w.Private, holds) ||
		slices.Contains(w.Shared, path) || strings.Contains(path, "/hsperfdata_") {
		return ""
	}
	return path
}

// close comes after the command's last process. A folder in which another program has put something stays.
func (w *warden) close() {
	if w.tap != nil {
		w.tap.close()
	}
	for _, path := range slices.Backward(w.created) {
		_ = os.Remove(path)
	}
	releaseClaims()
}
