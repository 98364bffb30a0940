package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func expect(t *testing.T, path, content string, entries int) {
	t.Helper()
	if data, err := os.ReadFile(path); string(data) != content {
		t.Errorf("the file holds %.40q (%v), want %.40q", data, err, content)
	}
	if listed, _ := os.ReadDir(filepath.Dir(path)); len(listed) != entries {
		t.Errorf("the folder holds %v, want %d entries", listed, entries)
	}
}

func TestWritersAtOnceAllSucceed(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "out"), strings.Repeat("line\n", 1000)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 20 {
				must(t, Write(path, text(content)))
			}
		})
	}
	writers.Wait()
	expect(t, path, content, 1)
}

func TestAnAppendNeverReachesAnotherWritersFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	first, err := Start(path, text("a"))
	must(t, err)
	defer first.Close()
	must(t, text("b")(first))
	expect(t, path, "ab", 1)
	must(t, Write(path, text("other")))
	must(t, text("c")(first))
	expect(t, path, "other", 1)
}

func TestOnlyAKilledWritersFileIsSwept(t *testing.T) {
	folder := t.TempDir() + "/"
	must(t, os.WriteFile(folder+".out.tmp", nil, 0o600))
	temporary, err := newTemporary(folder)
	must(t, err)
	must(t, Write(folder+"out", text("a")))
	expect(t, folder+"out", "a", 3)
	must(t, temporary.Close())
	must(t, Write(folder+"out", text("b")))
	expect(t, folder+"out", "b", 2)
}

func TestALinkToNothingStays(t *testing.T) {
	folder := t.TempDir() + "/"
	must(t, os.Symlink("target", folder+"link"))
	must(t, Write(folder+"link", text("a")))
	expect(t, folder+"target", "a", 2)
}
