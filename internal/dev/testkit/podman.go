package testkit

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// UsePodman gives the test a podman with a store of its own, no network, and no registry but those on 127.0.0.1.
func UsePodman(t testing.TB) {
	t.Helper()
	Need(t, "podman")
	Need(t, "runc")                   // crun refuses a machine with hybrid cgroups
	dir, err := os.MkdirTemp("", "p") // podman takes no long path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("podman", "rm", "--all", "--force", "--time=0").Run() // only a failed test leaves any
		_ = exec.Command("podman", "rmi", "--all", "--force").Run()            // their files may be another user's
		_ = os.RemoveAll(dir)
	})
	WriteFiles(t, dir, map[string]string{
		"containers.conf": fmt.Sprintf("[containers]\nnetns = 'none'\ndefault_ulimits = ['nofile=4096:4096', 'nproc=4096:4096']\n"+
			"[engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\nlock_type = 'file'\ntmp_dir = '%s/tmp'\n", dir),
		"storage.conf":    fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = '%s/root'\nrunroot = '%[1]s/run'\n", dir),
		"registries.conf": "[[registry]]\nlocation = 'docker.io'\nblocked = true\n[[registry]]\nlocation = 'localhost'\nblocked = true\n",
	})
	t.Setenv("CONTAINERS_CONF", filepath.Join(dir, "containers.conf"))
	t.Setenv("CONTAINERS_STORAGE_CONF", filepath.Join(dir, "storage.conf"))
	t.Setenv("CONTAINERS_REGISTRIES_CONF", filepath.Join(dir, "registries.conf"))
	t.Setenv("WINNOW_CACHE_DIR", filepath.Join(dir, "a cache"))
}

// Podman runs podman and returns its trimmed output.
func Podman(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("podman", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("podman %s: %v\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// ImportImage makes a local image of an archive.
func ImportImage(t testing.TB, name string, archive []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "root.tar")
	if err := os.WriteFile(path, archive, 0o644); err != nil {
		t.Fatal(err)
	}
	Podman(t, "import", "--quiet", path, name)
}

// Programs are what an image needs for winnow and for the tests' own scripts; LayerPrograms, for a layer as well.
const (
	Programs      = "sh bash git patch make cat cp rm rmdir mv ls mkdir chmod find xargs env grep sleep tail"
	LayerPrograms = Programs + " unshare mount umount pivot_root setpriv"
)

// RootArchive is a root file system with some of this machine's programs, and a copy of repo at /testbed.
func RootArchive(t testing.TB, repo, programs string) []byte {
	t.Helper()
	var archive bytes.Buffer
	w, seen := tar.NewWriter(&archive), map[string]bool{}
	add := func(name string, mode fs.FileMode, content []byte) {
		header := &tar.Header{Name: name, Mode: int64(mode.Perm()), Size: int64(len(content))}
		if mode.IsDir() {
			header.Typeflag = tar.TypeDir
		}
		_ = w.WriteHeader(header) // Close reports it
		_, _ = w.Write(content)
	}
	copyIn := func(name, source string) {
		content, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(source); !seen[name] {
			seen[name] = true
			add(name, info.Mode(), content)
		}
	}
	add("tmp", fs.ModeDir|0o777, nil)
	add("root", fs.ModeDir|0o755, nil)
	add("etc/passwd", 0o644, []byte("root:x:0:0::/root:/bin/sh\n"))
	ldd := exec.Command("ldd")
	for program := range strings.FieldsSeq(programs) {
		found, _ := filepath.Glob("/usr/*bin/" + program) // the system's own, not a version manager's
		if found == nil {
			Missing(t, program)
		}
		copyIn("bin/"+program, found[0])
		ldd.Args = append(ldd.Args, found[0])
	}
	libraries, _ := ldd.Output() // it fails for a static program, and goes on
	for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(string(libraries), -1) {
		copyIn(match[1][1:], match[1])
	}
	err := fs.WalkDir(os.DirFS(repo), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			add(filepath.Join("testbed", name), fs.ModeDir|0o755, nil)
		} else if err == nil {
			copyIn("testbed/"+name, filepath.Join(repo, name))
		}
		return err
	})
	if closing := w.Close(); err != nil || closing != nil {
		t.Fatal(err, closing)
	}
	return archive.Bytes()
}
