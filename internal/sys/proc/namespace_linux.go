package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names this program even after its file is replaced or removed.
func executable() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		return "", fmt.Errorf("running commands needs /proc to be mounted: %w", err)
	}
	return self, nil
}

// Privileged reports whether this process can have Namespaces without a user namespace,
// in which other users' files would seem to be nobody's.
func Privileged() bool {
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	return err == nil && capabilities[0].Effective&needed == needed
}

// supervisorAttributes start a new session, so that a signal to this process's
// group leaves the supervisor to clean up.
func supervisorAttributes(namespaces bool) (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if !namespaces {
		return attributes, nil
	}
	attributes.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID
	if !Privileged() {
		// The user stays who they are: mapped to root, they could write read-only files.
		uid, gid := os.Geteuid(), os.Getegid()
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE}
	}
	return attributes, nil
}

func becomeSupervisor(namespaces bool) error {
	if !namespaces {
		return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("cannot make mounts private: %w", err)
	}
	// The inherited /proc shows the process ids of the outer namespace.
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("cannot mount /proc: %w", err)
	}
	return nil
}

// dropCapabilities keeps those of a user namespace from the commands that this thread starts.
func dropCapabilities() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

// mount returns the targets that it mounted on, also when it fails.
func mount(mounts []Mount) (targets []string, err error) {
	var binds []Mount
	for _, m := range mounts {
		if m.Type != "" {
			if err := unix.Mount(m.Source, m.Target, m.Type, 0, m.Data); err == nil {
				targets = append(targets, m.Target)
			} else if !m.Optional || !errors.Is(err, unix.ENOENT) {
				return targets, fmt.Errorf("cannot mount %s: %w", m.Source, err)
			}
			continue
		}
		source, err := os.OpenFile(m.Source, unix.O_PATH, 0)
		if err == nil {
			defer source.Close()
			m.Source = fmt.Sprint("/proc/self/fd/", source.Fd())
			binds = append(binds, m)
		} else if !m.Optional {
			return targets, err
		}
	}
	slices.SortStableFunc(binds, func(a, b Mount) int { return cmp.Compare(a.Target, b.Target) })
	for _, m := range binds {
		if info, err := os.Stat(m.Source); err == nil && info.IsDir() {
			_ = os.MkdirAll(m.Target, 0o755) // mounting reports it
		}
		if err := unix.Mount(m.Source, m.Target, "", unix.MS_BIND|unix.MS_REC, ""); err == nil {
			targets = append(targets, m.Target)
		} else if !m.Optional {
			return targets, fmt.Errorf("cannot mount on %s: %w", m.Target, err)
		}
	}
	return targets, nil
}

func unmount(targets []string) error {
	for _, target := range slices.Backward(targets) {
		// A mount goes by itself when its target is removed outside, or its parent is unmounted.
		err := unix.Unmount(target, unix.MNT_DETACH)
		if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EINVAL) {
			return fmt.Errorf("cannot unmount %s: %w", target, err)
		}
	}
	return nil
}

func enterPrivateNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
