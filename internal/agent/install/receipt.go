package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

// A receipt holds what removing winnow's parts cannot tell, such as whether an empty list was there before.
// Without one uninstall still removes every part, so no failure here is an error.
type receipt struct {
	Original []byte `json:"original"` // null if there was no file
	Version  int    `json:"v"`        // from 2 on, a receipt does not stand for the record of trust
}

func receiptPath(path string) (string, error) {
	dir, err := agents.StateDir("receipts")
	return filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(path)))), err
}

func (f *file) receipt() (r receipt, ok bool) {
	name, err := receiptPath(f.path)
	if err != nil {
		return r, false
	}
	data, err := os.ReadFile(name)
	ok = err == nil && json.Unmarshal(data, &r) == nil
	return r, ok
}

// keepReceipt lets the first install's receipt stand.
func (f *file) keepReceipt() {
	if _, earlier := f.receipt(); earlier && bytes.Contains(f.old, []byte("winnow")) || len(f.parts) == 0 || f.parts[0].remove == nil {
		return
	}
	if name, err := receiptPath(f.path); err == nil {
		data, _ := json.Marshal(receipt{f.old, 2})
		_ = writeBytes(name, data)
	}
}

// original returns the file as it was before install, if nothing else has changed it:
// that is, if adding the parts to it and removing them again gives the text at hand.
func (f *file) original() ([]byte, bool) {
	if !f.removing {
		return nil, false
	}
	r, ok := f.receipt()
	text := plain(r.Original)
	for _, part := range f.parts {
		without, _ := part.remove(text) // an edit that fails changes nothing
		ok = ok && without == text
		text, _ = part.add(text)
	}
	for _, part := range f.parts {
		text, _ = part.remove(text)
	}
	return r.Original, ok && text == f.text
}

// dropReceipt forgets a file once it is as it was.
func (f *file) dropReceipt() {
	if _, restored := f.original(); restored {
		name, _ := receiptPath(f.path)
		_ = os.Remove(name)
	}
}
