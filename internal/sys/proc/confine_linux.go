package proc

import (
	"errors"
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	fileWrites = ll.AccessFSWriteFile | ll.AccessFSTruncate
	allWrites  = fileWrites | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock |
		ll.AccessFSMakeFifo | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// confineThread lets this thread, and all that it starts, write only below some paths. It does nothing
// before Linux 5.19: the first version of Landlock forbids every move from one folder to another.
func confineThread(writable []string) error {
	var rules []landlock.Rule
	for _, path := range writable {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.PathAccess(allWrites, path))
		} else if err == nil {
			rules = append(rules, landlock.PathAccess(fileWrites, path))
		}
	}
	config := landlock.Config{HandledAccessFS: landlock.AccessFSSet(allWrites)}
	ruleset, flags, err := config.BestEffort().NewRulesetFD(rules...)
	if err == nil && ruleset >= 0 {
		defer unix.Close(ruleset)
		err = restrict(func() error { return ll.LandlockRestrictSelf(ruleset, flags) })
	}
	if err != nil {
		return fmt.Errorf("cannot confine the command's writes: %w", err)
	}
	return nil
}

// restrict applies a restriction to this thread. It gives up setuid programs only if the kernel demands that.
func restrict(apply func() error) error {
	if err := apply(); !errors.Is(err, os.ErrPermission) {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return apply()
}
