package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
)

const (
	// marker shows, in a comment, what winnow may change or remove.
	marker        = "winnow:managed"
	byteOrderMark = "\uFEFF"
	maxFileBytes  = 4 << 20
)

// Action is what happens to a file.
type Action string

// The actions. A refused file is left as it was.
const (
	Create    Action = "create"
	Update    Action = "update"
	Remove    Action = "remove"
	Unchanged Action = "unchanged"
	Refused   Action = "refused"
)

// Change is one file's part in a Result.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
	Diff   string `json:"diff,omitempty"` // only in a dry run
}

// Result is what a command did, or would do.
type Result struct {
	DryRun  bool     `json:"dry_run"`
	Changes []Change `json:"changes"`
	Notes   []string `json:"notes,omitempty"`
}

// Refused reports whether any file could not be changed.
func (r Result) Refused() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Action == Refused })
}

// An edit changes a file's text, which has no byte-order mark and no CRLF. An absent file is "".
type edit func(text string) (string, error)

// A part is something of winnow's in a file that may hold other things.
type part struct {
	path        string // absolute, or relative to the root
	executable  bool
	add, remove edit // remove is nil for what uninstall leaves
}

// A file is on its way from old to text.
type file struct {
	path       string
	old        []byte // nil if it does not exist
	text       string
	parts      []part // those that have changed it
	removing   bool
	executable bool
	err        error
}

// A plan edits files in memory, and then writes each once.
type plan struct {
	Options
	files []*file
	notes []string
}

func newPlan(o Options) *plan { return &plan{Options: o} }

func (p *plan) note(text string) { p.notes = append(p.notes, text) }

func (p *plan) add(part part) { p.edit(part, part.add) }

func (p *plan) remove(part part) { p.edit(part, part.remove).removing = true }

func (p *plan) edit(part part, change edit) *file {
	path := part.path
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Root, path)
	}
	i := slices.IndexFunc(p.files, func(f *file) bool { return f.path == path })
	if i < 0 {
		i, p.files = len(p.files), append(p.files, readFile(path))
	}
	f := p.files[i]
	if f.executable = part.executable; f.err == nil {
		before := f.text
		if f.text, f.err = change(before); f.text != before {
			f.parts = append(f.parts, part)
		}
	}
	return f
}

func readFile(path string) *file {
	f := &file{path: path}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		f.err = err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		f.err = fmt.Errorf("it is not a regular file of at most %d MiB", maxFileBytes>>20)
	default:
		f.old, f.err = os.ReadFile(path)
	}
	if bytes.IndexByte(f.old, 0) >= 0 {
		f.err = errors.New("it is not UTF-8 text")
	}
	f.text = f.oldText()
	return f
}

func usesCRLF(data []byte) bool {
	lines := bytes.Count(data, []byte("\n"))
	return lines > 0 && bytes.Count(data, []byte("\r\n")) == lines
}

func (f *file) oldText() string { return plain(f.old) }

func plain(data []byte) string {
	text := strings.TrimPrefix(string(data), byteOrderMark)
	if usesCRLF(data) {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

// content is the new text in the old file's form, or nil if no file is to remain.
func (f *file) content() []byte {
	if f.text == f.oldText() {
		return f.old
	}
	if original, ok := f.original(); ok {
		return original
	}
	text := f.text
	if text == "" {
		return nil
	}
	if usesCRLF(f.old) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(f.old, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	return []byte(text)
}

func (p *plan) apply(ctx context.Context) Result {
	result := Result{DryRun: p.DryRun, Changes: []Change{}, Notes: p.notes}
	for _, f := range p.files {
		change, content := Change{Path: p.relative(f.path), Action: Update}, f.content()
		switch {
		case f.removing && f.err != nil && !bytes.Contains(f.old, []byte("winnow")), f.removing && f.err == nil && f.text == f.oldText():
			continue
		case f.err != nil:
		case f.text == f.oldText() && (!f.executable || isExecutable(f.path)):
			change.Action = Unchanged
		case f.old == nil:
			change.Action = Create
		case content == nil:
			change.Action = Remove
		}
		if f.err == nil && change.Action != Unchanged {
			switch {
			case !p.DryRun:
				f.err = p.write(f, content)
			case index.Ignored(ctx, f.path): // agents' settings often hold keys
				change.Reason = "git ignores the file, so no diff is shown"
			default:
				change.Diff = udiff.Unified(change.Path, change.Path, string(f.old), string(content))
			}
		}
		if f.err != nil {
			change.Action, change.Reason = Refused, f.err.Error()
		}
		result.Changes = append(result.Changes, change)
	}
	return result
}

func (o Options) relative(path string) string {
	if inside, err := filepath.Rel(o.Root, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o100 != 0
}

func (p *plan) write(f *file, content []byte) error {
	if content == nil {
		if err := os.Remove(f.path); err != nil {
			return err
		}
		f.dropReceipt()
		for dir := filepath.Dir(f.path); !f.executable && strings.HasPrefix(dir, p.Root+"/") && syscall.Rmdir(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return nil
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(f.path), 0o755), writeBytes(f.path, content)); err != nil {
		return err
	}
	if f.removing {
		f.dropReceipt()
		return nil
	}
	f.keepReceipt()
	info, err := os.Stat(f.path)
	if err == nil && f.executable {
		err = os.Chmod(f.path, info.Mode()|info.Mode()&0o444>>2)
	}
	return err
}

func writeBytes(path string, content []byte) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
