package candidates

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
)

// Change is what a candidate does to the base, whatever format it came in.
type Change struct {
	Files    []File // those that really differ, sorted by path
	Outcomes []Outcome
	Repairs  []Repair

	sha256 bool // the repository's object format
}

// File is one path before and after. Old is nil for a new file, New for a deleted one.
type File struct {
	Path     string
	Old, New *Blob
}

// Blob is a file's bytes and mode: 0o644, 0o755, or fs.ModeSymlink with the target as Content.
type Blob struct {
	Content []byte
	Mode    fs.FileMode
}

func (b *Blob) equal(other *Blob) bool {
	if b == nil || other == nil {
		return b == other
	}
	return b.Mode == other.Mode && bytes.Equal(b.Content, other.Content)
}

// objectID is the name that git gives this content.
func (b *Blob) objectID(useSHA256 bool) string {
	hash := sha1.New()
	if useSHA256 {
		hash = sha256.New()
	}
	if b == nil {
		return hex.EncodeToString(make([]byte, hash.Size()))
	}
	fmt.Fprintf(hash, "blob %d\x00", len(b.Content))
	hash.Write(b.Content)
	return hex.EncodeToString(hash.Sum(nil))
}

// With is the same change cut down to files, or with other contents for them.
func (c *Change) With(files []File) *Change {
	return &Change{Files: files, Outcomes: c.Outcomes, Repairs: c.Repairs, sha256: c.sha256}
}

// ExecutionKey identifies the exact resulting bytes and modes. Only changes with the same one may share a test run.
type ExecutionKey string

// ExecutionKey hashes the change's result.
func (c *Change) ExecutionKey() ExecutionKey {
	hash := sha256.New()
	for _, f := range c.Files {
		if f.New == nil {
			fmt.Fprintf(hash, "%s\x00deleted\x00", f.Path)
			continue
		}
		fmt.Fprintf(hash, "%s\x00%o %d\x00", f.Path, f.New.gitMode(), len(f.New.Content))
		hash.Write(f.New.Content)
	}
	return ExecutionKey("sha256:" + hex.EncodeToString(hash.Sum(nil)))
}

func (b *Blob) gitMode() fs.FileMode {
	if b.Mode == fs.ModeSymlink {
		return 0o120000
	}
	return 0o100000 | b.Mode
}
