package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.1000s", what, part, text)
		}
	}
}

func TestAReleaseWorksOutsideTheCheckout(t *testing.T) {
	if _, err := os.Stat("../../../.git"); err != nil || runtime.GOOS != "linux" {
		testkit.Missing(t, "a git clone on Linux")
	}
	dist, prefix := t.TempDir(), t.TempDir()
	names, err := release(dist)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Output(t, dist, "sha256sum", "--check", "--strict", sumsName)
	archives, wheel := names[:len(names)-1], names[len(names)-1]
	for _, name := range archives {
		testkit.Output(t, dist, "tar", "-xzf", name, "-C", prefix, "--strip-components=1")
		program, version := strings.Split(name, "_")[0], strings.Split(name, "_")[1]
		contains(t, "the version", testkit.Output(t, prefix, "bin/"+program, "version"), " "+version+"\n")
		contains(t, "bash", testkit.Output(t, prefix, "bash", "-c", ". share/bash-completion/completions/"+program+"; complete -p"), " "+program+"\n")
		contains(t, "the licence", testkit.Output(t, prefix, "cat", "share/doc/"+program+"/LICENSE"), "The winnow authors", "The Go Authors", "spf13/cobra v", "Apache License", "Rob Rix")
	}
	contains(t, "a man page", testkit.Output(t, prefix, "cat", "share/man/man1/winnow-batch.1"), "--shard", "OWNER__NAME")
	contains(t, "a man page", testkit.Output(t, prefix, "cat", "share/man/man1/winnow-fleet-submit.1"), "--store")

	t.Run("the wheel scores a patch", func(t *testing.T) { tryWheel(t, filepath.Join(dist, wheel)) })

	t.Run("the demo needs only git and a shell", func(t *testing.T) {
		if exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run() != nil {
			testkit.Missing(t, "a bwrap that works")
		}
		args := []string{"bwrap", "--unshare-net", "--clearenv", "--setenv", "PATH", "/bin", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/",
			"--ro-bind", filepath.Join(prefix, "bin", "winnow"), "/bin/winnow"}
		for _, tool := range []string{"git", "sh"} {
			path := testkit.Need(t, tool)
			args = append(args, "--ro-bind", path, "/bin/"+tool)
			for _, library := range regexp.MustCompile(`/\S+`).FindAllString(testkit.Output(t, "", "ldd", path), -1) {
				args = append(args, "--ro-bind", library, library)
			}
		}
		contains(t, "the demo", testkit.Output(t, "", append(args, "winnow", "demo")...), "regression+reproduction")
	})
}

func TestAPackageWithoutALicenceStopsTheRelease(t *testing.T) {
	bare, licensed := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, licensed, map[string]string{"LICENSE.txt": "Terms", "elm/binding.go": ""})
	all := notices{owners: map[string][]string{}}
	if all.add("example.com/bare", bare, "example.com/bare v1.0.0", bare) == nil {
		t.Error("a module without a licence was accepted")
	}
	if all.add(grammars+"elm", filepath.Join(licensed, "elm"), "binding v1.0.0", licensed) == nil {
		t.Error("a grammar was accepted with only its binding's licence")
	}
}
