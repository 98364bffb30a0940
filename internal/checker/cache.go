package checker

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// keptFor is how long a base's result stays in the cache.
const keptFor = 14 * 24 * time.Hour

// baseKey names all that decides a checker's answer about a base.
type baseKey string

func (s *subject) key(j job, identity string) baseKey {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n", []string{version.String(), s.root, s.commit, j.tool.name, identity, j.dir, j.tool.script(j, s.base)})
	for _, f := range s.base.files() {
		fmt.Fprintf(hash, "%q %v %v %x\n", f.Path, f.Mode, f.Remove, sha256.Sum256(f.Content))
	}
	return baseKey(hex.EncodeToString(hash.Sum(nil)))
}

// cache is a folder of results, or "" for none. Its faults only cost time.
type cache string

func (c cache) file(key baseKey) string { return filepath.Join(string(c), string(key)+".json") }

func (c cache) load(key baseKey) (o outcome, found bool) {
	if c == "" {
		return o, false
	}
	stored, err := os.ReadFile(c.file(key))
	found = err == nil && json.Unmarshal(stored, &o) == nil
	return o, found
}

// store leaves out a halted run, whose cause may pass.
func (c cache) store(key baseKey, o outcome) {
	if c == "" || o.Halted {
		return
	}
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(string(c), entry.Name()))
		}
	}
	if os.MkdirAll(string(c), 0o700) == nil {
		_ = atomicfile.Write(c.file(key), func(w io.Writer) error { return json.NewEncoder(w).Encode(o) })
	}
}
