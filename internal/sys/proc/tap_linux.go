package proc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// watchedCall is a system call with an argument that points to a path or an address.
type watchedCall struct {
	number   uint32
	argument uint32
	opens    bool // the next argument holds flags, and only O_CREAT is of interest
	at       bool // the one before is the folder that a relative path starts from
}

func creatingCalls() []watchedCall {
	calls := []watchedCall{{unix.SYS_OPENAT, 1, true, true}}
	at := map[uint32]uint32{unix.SYS_MKDIRAT: 1, unix.SYS_MKNODAT: 1, unix.SYS_SYMLINKAT: 2, unix.SYS_LINKAT: 3, unix.SYS_RENAMEAT2: 3}
	if runtime.GOARCH == "amd64" { // newer architectures lack these names
		const open, rename, mkdir, creat, link, symlink, mknod, renameat = 2, 82, 83, 85, 86, 88, 133, 264
		at[renameat], calls = 3, append(calls, watchedCall{number: open, opens: true})
		for number, argument := range map[uint32]uint32{mkdir: 0, creat: 0, mknod: 0, rename: 1, link: 1, symlink: 1} {
			calls = append(calls, watchedCall{number: number, argument: argument})
		}
	}
	for number, argument := range at {
		calls = append(calls, watchedCall{number: number, argument: argument, at: true})
	}
	return calls
}

// heldCall is a call that waits to be admitted.
type heldCall struct {
	number uint32
	data   []byte // what its argument points to
	next   uint64 // the argument after that one
	folder string // a link to where a relative path starts
}

// tap holds system calls until they are admitted; see seccomp_unotify(2). A call that is not stays held.
type tap struct {
	listener   uintptr
	stop, wake *os.File
	done       chan struct{}
}

// notification and response are struct seccomp_notif and struct seccomp_notif_resp.
type notification struct {
	id                uint64
	pid, _, number, _ uint32
	_                 uint64
	arguments         [6]uint64
}

type response struct {
	id, _    uint64
	_, flags uint32
}

// tapThread returns nil where the kernel cannot do it, or where this process is already being watched.
func tapThread(calls []watchedCall, admit func(heldCall) bool) *tap {
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil
	}
	stop, wake, err := os.Pipe()
	if err != nil {
		return nil
	}
	t := &tap{stop: stop, wake: wake, done: make(chan struct{})}
	filter := tapFilter(architecture, calls)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// The last flag, of Linux 5.19, keeps signals from interrupting a held call.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	if restrict(func() error {
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		if t.listener = listener; errno != 0 {
			return errno
		}
		return nil
	}) != nil {
		_, _ = stop.Close(), wake.Close()
		return nil
	}
	go t.serve(calls, admit)
	return t
}

func tapFilter(architecture uint32, calls []watchedCall) []unix.SockFilter {
	const (
		load, equal, has = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET
		// Offsets in struct seccomp_data.
		numberAt, architectureAt, argumentsAt = 0, 4, 16
	)
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	hold := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{{Code: load, K: architectureAt}, {Code: equal, K: architecture, Jt: 1}, allow, {Code: load, K: numberAt}}
	for _, call := range calls {
		then := []unix.SockFilter{hold}
		if call.opens {
			then = []unix.SockFilter{{Code: load, K: argumentsAt + 8*(call.argument+1)}, {Code: has, K: unix.O_CREAT, Jf: 1}, hold, allow}
		}
		filter = append(append(filter, unix.SockFilter{Code: equal, K: call.number, Jf: uint8(len(then))}), then...)
	}
	return append(filter, allow)
}

func (t *tap) serve(calls []watchedCall, admit func(heldCall) bool) {
	defer close(t.done)
	byNumber := map[uint32]watchedCall{}
	for _, call := range calls {
		byNumber[call.number] = call
	}
	ready := []unix.PollFd{{Fd: int32(t.listener), Events: unix.POLLIN}, {Fd: int32(t.stop.Fd()), Events: unix.POLLIN}}
	buffer := make([]byte, unix.PathMax)
	for {
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, t.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue // the caller has died
		}
		at, folder := byNumber[n.number].argument, procPath(int(n.pid), "cwd")
		if byNumber[n.number].at && int32(n.arguments[at-1]) != unix.AT_FDCWD {
			folder = procPath(int(n.pid), fmt.Sprint("fd/", int32(n.arguments[at-1])))
		}
		size, _ := unix.ProcessVMReadv(int(n.pid), []unix.Iovec{{Base: &buffer[0], Len: unix.PathMax}},
			[]unix.RemoteIovec{{Base: uintptr(n.arguments[at]), Len: unix.PathMax}}, 0)
		if admit(heldCall{n.number, buffer[:max(size, 0)], n.arguments[at+1], folder}) {
			r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			_, _, _ = unix.Syscall(unix.SYS_IOCTL, t.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		}
	}
}

func (t *tap) close() {
	_ = t.wake.Close()
	<-t.done
	_, _ = t.stop.Close(), unix.Close(int(t.listener))
}
