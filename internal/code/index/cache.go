package index

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/sys/cachedir"
)

// The cache folder holds index/REPOSITORY/BUILD.db. A file's time of modification is that of its last use.
const (
	indexFolder       = "index"
	defaultCacheBytes = 5 << 30
	sparedFor         = 24 * time.Hour
	buildsKept        = 2 // so that a server which outlives an upgrade and the new command do not undo each other's work
)

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// Folder is where the index of a root is kept, below the given cache folder or else the usual one.
// Whatever else is put there is evicted with it.
func Folder(root, cacheDir string) (string, error) {
	cache, _ := cachedir.Find(cacheDir)
	if cache == "" {
		return "", errors.New("there is no cache folder; set WINNOW_CACHE_DIR")
	} else if strings.HasPrefix(cache+"/", strings.TrimSuffix(root, "/")+"/") {
		return "", errors.New("the cache folder is inside the repository; set WINNOW_CACHE_DIR")
	}
	return filepath.Join(cache, indexFolder, shortHash(root)), nil
}

func locateDatabase(root, cacheDir string, readOnly bool) *database {
	d := &database{readOnly: readOnly}
	if folder, err := Folder(root, cacheDir); err != nil {
		d.complain(err)
	} else {
		d.path = filepath.Join(folder, shortHash(thisBuild())+".db")
	}
	return d
}

// thisBuild differs between any two programs that might extract different facts: it is
// the Go build id or, failing that, the identity of the executable's file.
var thisBuild = sync.OnceValue(func() string {
	path := "/proc/self/exe" // the one that runs, even after an upgrade replaced it
	if _, err := os.Stat(path); err != nil {
		path, _ = os.Executable()
	}
	if id := buildID(path); id != "" {
		return id
	}
	if s, err := stampAt(unix.AT_FDCWD, path, 0); err == nil {
		return fmt.Sprint(s)
	}
	return time.Now().String()
})

// buildID finds the ELF note, near the start of the file, in which the linker leaves four hashes.
func buildID(executable string) string {
	const header, length = "\x04\x00\x00\x00\x53\x00\x00\x00\x04\x00\x00\x00Go\x00\x00", 0x53
	file, err := os.Open(executable)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 8<<10)
	n, _ := io.ReadFull(file, start)
	if _, id, found := bytes.Cut(start[:n], []byte(header)); found && len(id) >= length {
		return string(id[:length])
	}
	return ""
}

func markUsed(path string, readOnly bool) {
	if now := time.Now(); !readOnly {
		_ = os.Chtimes(path, now, now) // at worst it is evicted early
	}
}

// cacheLimit is 0 for none.
func cacheLimit() (int64, error) {
	for _, name := range []string{"WINNOW_MAX_CACHE_BYTES", "AGENTLESS_MCP_MAX_CACHE_BYTES"} {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			limit, err := strconv.ParseInt(value, 10, 64)
			if err != nil || limit < 0 {
				return 0, fmt.Errorf("%s must be a number of bytes, not %q", name, value)
			}
			return limit, nil
		}
	}
	return defaultCacheBytes, nil
}

// Evicted counts the indexes that were removed to make room.
type Evicted struct {
	Databases int
	Bytes     int64
}

// evict removes the indexes that older builds made of own's repository, then
// the least recently used of any repository until the rest fit the limit.
func (e *Evicted) evict(own string, now time.Time) {
	type stored struct {
		path string
		stamp
	}
	var indexes []stored
	var total int64
	all := filepath.Dir(filepath.Dir(own))
	for _, name := range storedIndexes(all) {
		if s, err := stampAt(unix.AT_FDCWD, filepath.Join(all, name), unix.AT_SYMLINK_NOFOLLOW); err == nil && s.mode.IsRegular() {
			indexes, total = append(indexes, stored{filepath.Join(all, name), s}), total+s.size
		}
	}
	slices.SortFunc(indexes, func(a, b stored) int { return cmp.Compare(b.modified, a.modified) })
	remove := func(s stored) bool {
		if removeDatabase(s.path) != nil {
			return false
		}
		if left, _ := os.ReadDir(filepath.Dir(s.path)); len(left) == 1 && filepath.Dir(s.path) != filepath.Dir(own) {
			_ = os.Remove(filepath.Join(filepath.Dir(s.path), shelfName))
		}
		_ = os.Remove(filepath.Dir(s.path)) // only if it is empty
		total, e.Bytes, e.Databases = total-s.size, e.Bytes+s.size, e.Databases+1
		return true
	}
	builds := 1
	indexes = slices.DeleteFunc(indexes, func(s stored) bool {
		if s.path == own || filepath.Dir(s.path) != filepath.Dir(own) {
			return s.path == own
		}
		builds++
		return builds > buildsKept && remove(s)
	})
	limit, _ := cacheLimit() // Build reports a bad one
	for _, s := range slices.Backward(indexes) {
		if limit > 0 && total > limit && now.Sub(time.Unix(0, s.modified)) >= sparedFor {
			remove(s)
		}
	}
}

// storedIndexes keeps to the names that locateDatabase makes, whatever else the folder holds.
func storedIndexes(all string) []string {
	hash := strings.Repeat("[0-9a-f]", len(shortHash("")))
	names, _ := fs.Glob(os.DirFS(all), hash+"/"+hash+".db")
	return names
}
