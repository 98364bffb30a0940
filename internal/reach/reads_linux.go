package reach

import (
	"encoding/binary"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// watchReads tells, in order, of each of some files being opened and each of some others being written.
// It returns nil if the kernel refuses. Once stop has returned, every call has been made.
func watchReads(opened, written map[string]func()) (stop func()) {
	descriptor, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	queue, calls := os.NewFile(uintptr(descriptor), "inotify"), map[uint32]func(){}
	for mask, files := range map[uint32]map[string]func(){unix.IN_OPEN: opened, unix.IN_MODIFY: written} {
		for name, call := range files {
			id, err := unix.InotifyAddWatch(descriptor, name, mask|unix.IN_DONT_FOLLOW)
			if err != nil {
				_ = queue.Close()
				return nil
			}
			calls[uint32(id)] = call
		}
	}
	buffer := make([]byte, 1<<16)
	deliver := func(size int) {
		for at := 0; at < size; at += unix.SizeofInotifyEvent { // a watch on a file reports no name
			id, mask := binary.NativeEndian.Uint32(buffer[at:]), binary.NativeEndian.Uint32(buffer[at+4:])
			if mask&(unix.IN_OPEN|unix.IN_MODIFY) != 0 {
				calls[id]()
			}
		}
	}
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		for size, err := queue.Read(buffer); err == nil; size, err = queue.Read(buffer) {
			deliver(size)
			time.Sleep(time.Millisecond) // equal events merge while they wait
		}
	}()
	return func() {
		_ = queue.SetReadDeadline(time.Now())
		<-idle
		for size, err := unix.Read(descriptor, buffer); err == nil; size, err = unix.Read(descriptor, buffer) {
			deliver(size)
		}
		go queue.Close() // which takes the kernel many milliseconds
	}
}
