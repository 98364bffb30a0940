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

// Privileged reports whether this process can have Namespaces without a user namespace.
func Privileged() bool { return false }

func becomeSupervisor(bool) error     { return nil }
func dropCapabilities() error         { return nil }
func mount([]Mount) ([]string, error) { return nil, errNoNamespaces }
func unmount([]string) error          { return errNoNamespaces }
func enterPrivateNetwork() error      { return errNoNamespaces }
func confineThread([]string) error    { return nil }

// warden cannot see what a command takes here.
type warden struct{ displaced chan string }

func newWarden(Claims) *warden            { return &warden{} }
func (*warden) await(<-chan request) bool { return true }
func (*warden) watchThread() bool         { return false }
func (*warden) close()                    {}
