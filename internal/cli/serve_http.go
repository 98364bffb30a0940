package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/mcp"
)

// socketVariable hands the listening socket to the next binary, so that no connection is refused during a restart.
const socketVariable = "WINNOW_SERVE_SOCKET"

// serveHTTP does the restarting, because package mcp may start no program but git.
func (f *serveFlags) serveHTTP(ctx context.Context, cmd *cobra.Command) error {
	socket, err := f.socket(ctx)
	if err != nil {
		return err
	}
	defer socket.Close()
	binary := launchedAs()
	for {
		listener, err := net.FileListener(socket)
		if err != nil {
			return err
		}
		serving, drain := context.WithCancel(ctx)
		if running, err := os.Stat(binary); err == nil && !f.noAutoRestart {
			go func() {
				awaitReplacement(serving, binary, running)
				drain()
			}()
		}
		err = mcp.ServeHTTP(serving, f.Config, listener)
		if drain(); err != nil || ctx.Err() != nil {
			return err
		}
		remark(cmd, "winnow: restarting, as %s was replaced", binary)
		remark(cmd, "winnow: cannot restart, and goes on as it is: %v", become(binary, socket))
	}
}

func (f *serveFlags) socket(ctx context.Context) (*os.File, error) {
	if fd, err := strconv.Atoi(os.Getenv(socketVariable)); err == nil {
		syscall.CloseOnExec(fd)
		return os.NewFile(uintptr(fd), socketVariable), os.Unsetenv(socketVariable)
	}
	addresses, err := net.DefaultResolver.LookupIPAddr(ctx, f.host)
	if err != nil {
		return nil, fmt.Errorf("--host: %w", err)
	}
	for _, address := range addresses {
		if !address.IP.IsLoopback() {
			return nil, fmt.Errorf("--host must be a loopback address, as the server has no authentication; %s is not", address.IP)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: addresses[0].IP, Port: int(f.port)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

// launchedAs is this program's path with its links unresolved, since an upgrade may only turn a link.
func launchedAs() string {
	self, _ := os.Executable() // without it there is nothing to watch
	named, _ := exec.LookPath(os.Args[0])
	selfInfo, _ := os.Stat(self)
	if namedInfo, _ := os.Stat(named); os.SameFile(selfInfo, namedInfo) {
		return named
	}
	return self
}

// awaitReplacement returns when ctx ends, or when another file is at the path and has stopped changing.
func awaitReplacement(ctx context.Context, path string, running os.FileInfo) {
	same := func(a, b os.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	}
	for last := running; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
		now, _ := os.Stat(path) // it may be gone for a moment
		if same(now, last) && !same(now, running) {
			return
		}
		last = now
	}
}

// become replaces this process, and returns only if it cannot.
func become(binary string, socket *os.File) error {
	fd, err := syscall.Dup(int(socket.Fd())) // unlike the original, the copy outlives exec
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	return syscall.Exec(binary, os.Args, append(os.Environ(), socketVariable+"="+strconv.Itoa(fd)))
}
