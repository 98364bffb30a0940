// Command release builds, from the checkout that it is run in, an archive for each binary, a Python wheel and their checksums.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/cli/manual"
)

const sumsName = "SHA256SUMS"

func main() {
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatal("release takes no arguments: the version is the checkout's tag or commit")
	}
	names, err := release(*out)
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range append(names, sumsName) {
		fmt.Println(filepath.Join(*out, name))
	}
}

// release returns the names of the archives and the wheel. It writes to out only at the end, since new files would make the checkout dirty.
func release(out string) (names []string, err error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("releases are static Linux binaries, and are built on Linux")
	}
	checkout, err := goTool("", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp("", "winnow-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	files := map[string][]byte{}
	for _, program := range []string{"winnow", "winnow-fleet"} {
		name, archive, err := buildArchive(checkout, program, filepath.Join(stage, program))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", program, err)
		}
		names, files[name] = append(names, name), archive
	}
	name, wheel, err := buildWheel(checkout, filepath.Join(stage, "winnow"))
	if err != nil {
		return nil, fmt.Errorf("the wheel: %w", err)
	}
	names, files[name] = append(names, name), wheel
	var sums bytes.Buffer
	for _, name := range names {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	files[sumsName] = sums.Bytes()
	err = os.MkdirAll(out, 0o755)
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), data, 0o644))
	}
	return names, err
}

// buildArchive lays out dir as /usr/local is, and packs it.
func buildArchive(checkout, program, dir string) (name string, archive []byte, err error) {
	binary, docs := filepath.Join(dir, "bin", program), filepath.Join(dir, "share", "doc", program)
	// Only the linker's flags differ from a plain build's, so nothing is compiled again.
	if _, err := goTool(checkout, "build", "-buildvcs=true", "-ldflags=-s -w -linkmode=external -extldflags=-static", "-o", binary, "./cmd/"+program); err != nil {
		return "", nil, err
	}
	version, date, err := inspect(binary)
	if err != nil {
		return "", nil, err
	}
	licence, err := licenceOf(checkout, program)
	if err != nil {
		return "", nil, err
	}
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	if err = errors.Join(err,
		os.CopyFS(filepath.Join(docs, "docs"), os.DirFS(filepath.Join(checkout, "docs"))),
		os.WriteFile(filepath.Join(docs, "README.md"), readme, 0o644),
		os.WriteFile(filepath.Join(docs, "LICENSE"), licence, 0o644),
		manual.Write(filepath.Join(dir, "share"), program, version, date),
	); err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{program, version, runtime.GOOS, runtime.GOARCH}, "_")
	archive, err = pack(dir, name, date)
	return name + ".tar.gz", archive, err
}

// inspect checks that a binary is static, and returns the version that it will print and its commit's date.
func inspect(binary string) (version string, date time.Time, err error) {
	file, err := elf.Open(binary)
	if err != nil {
		return "", date, err
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		return "", date, errors.New("the binary is not static")
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", date, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			date, err = time.Parse(time.RFC3339, setting.Value)
			return info.Main.Version, date, err
		}
	}
	return "", date, errors.New("the binary has no version: a release is built in a git clone")
}

// goTool shows the go command's diagnostics only if it fails. A static link warns of C functions that are never called.
func goTool(dir string, args ...string) (string, error) {
	var diagnostics strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &diagnostics
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &diagnostics)
	}
	return strings.TrimSpace(string(out)), nil
}
