package agents

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// StateDir makes and returns a folder for the hooks' state, or the named folder within it.
// It is $WINNOW_STATE_DIR, else $XDG_STATE_HOME/winnow, else ~/.local/state/winnow.
// A folder that anyone else could write, or a link in its place, is refused.
func StateDir(within ...string) (string, error) {
	dir, err := stateRoot()
	if err != nil {
		return "", err
	}
	for _, name := range append([]string{""}, within...) {
		dir = filepath.Join(dir, name)
		if err := makePrivate(dir); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// SessionFile returns the path, in the state folder named gate, at which that gate remembers a session.
func SessionFile(gate, sessionID string) (string, error) {
	dir, err := StateDir(gate)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(sessionID))
	return filepath.Join(dir, hex.EncodeToString(sum[:])+".json"), nil
}

func stateRoot() (string, error) {
	if dir := os.Getenv("WINNOW_STATE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "winnow"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for state: %w; set WINNOW_STATE_DIR", err)
	}
	return filepath.Join(home, ".local", "state", "winnow"), nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the state folder: %w", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	switch stat, ok := info.Sys().(*syscall.Stat_t); {
	case !info.IsDir():
		return fmt.Errorf("the state folder %s is a link", dir)
	case ok && int(stat.Uid) != os.Geteuid():
		return fmt.Errorf("the state folder %s belongs to another user", dir)
	case info.Mode().Perm()&0o022 != 0:
		return fmt.Errorf("others can write the state folder %s; run chmod go-w on it", dir)
	}
	return nil
}
