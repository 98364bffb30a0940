package proc

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Detached returns a function that does short work in a second copy of this program, and waits for it. If the caller
// or its process group is killed, the work is done whole or not begun. An error keeps only its text.
//
// It is for a package's variable: in that copy, which has name for its only argument, it does the work and exits.
func Detached[T any](name string, work func(T) error) func(T) error {
	if len(os.Args) == 1 && os.Args[0] == name {
		withstandSignals()
		var input T
		err := gob.NewDecoder(os.Stdin).Decode(&input) // fails if the caller died before it had sent all
		if err == nil {
			err = work(input)
		}
		if err != nil {
			fmt.Print(err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	return func(input T) error {
		var encoded bytes.Buffer
		self, err := executable()
		if err := errors.Join(err, gob.NewEncoder(&encoded).Encode(input)); err != nil {
			return err
		}
		cmd := &exec.Cmd{Path: self, Args: []string{name}, Stdin: &encoded, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
		said, err := cmd.CombinedOutput()
		if err == nil {
			return nil
		} else if len(said) > 0 {
			return errors.New(string(said))
		}
		return fmt.Errorf("%s: %w", name, err)
	}
}
