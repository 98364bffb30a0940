//go:build !linux

package proc

import (
	"errors"
	"os"
	"syscall"
)

var errNoNamespaces = errors.New("namespaces need Linux")

func executable() (string, error) { return os.Executable() }

func supervisorAttributes(namespaces bool) (*syscall.SysProcAttr, error) {
	if namespaces {
		return nil, errNoNamespaces
	}
	return &syscall.SysProcAttr{Setsid: true}, nil
}

func becomeSupervisor(bool) error { return nil }
func mount(Mount) error           { return errNoNamespaces }
func unmount(string) error        { return errNoNamespaces }
func enterPrivateNetwork() error  { return errNoNamespaces }
