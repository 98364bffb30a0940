package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const metadata = `Metadata-Version: 2.1
Name: winnow
Version: %s
Summary: Tests and ranks candidate patches, and gives rewards for training
License: MIT
Requires-Python: >=3.9
Classifier: Typing :: Typed
`

// machines are Python's names for Go's architectures.
var machines = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// buildWheel packs the Python client with the binary and the licence that buildArchive left in dir.
func buildWheel(checkout, dir string) (name string, archive []byte, err error) {
	binary := filepath.Join(dir, "bin", "winnow")
	goVersion, date, err := inspect(binary)
	if err != nil {
		return "", nil, err
	}
	version, err := pythonVersion(goVersion)
	if err != nil {
		return "", nil, err
	}
	machine, known := machines[runtime.GOARCH]
	if !known {
		return "", nil, fmt.Errorf("no wheel is defined for %s", runtime.GOARCH)
	}
	// A static binary runs with either C library.
	platforms := []string{"manylinux2014_" + machine, "musllinux_1_1_" + machine}
	stem, info := "winnow-"+version, "winnow-"+version+".dist-info/"
	w := &wheel{date: date}
	w.zip = zip.NewWriter(&w.archive)
	source := filepath.Join(checkout, "cmd", "winnow", "python", "winnow")
	entries, err := os.ReadDir(source)
	if err != nil {
		return "", nil, err
	}
	for _, entry := range entries {
		if path.Ext(entry.Name()) == ".py" || entry.Name() == "py.typed" {
			w.copy("winnow/"+entry.Name(), filepath.Join(source, entry.Name()), 0o644)
		}
	}
	// pip puts this on PATH as it is, so the command starts without Python.
	w.copy(stem+".data/scripts/winnow", binary, 0o755)
	w.copy(info+"LICENSE", filepath.Join(dir, "share", "doc", "winnow", "LICENSE"), 0o644)
	w.add(info+"METADATA", fmt.Appendf(nil, metadata, version), 0o644)
	tags := "Tag: py3-none-" + strings.Join(platforms, "\nTag: py3-none-") + "\n"
	w.add(info+"WHEEL", []byte("Wheel-Version: 1.0\nGenerator: winnow\nRoot-Is-Purelib: false\n"+tags), 0o644)
	w.add(info+"RECORD", []byte(w.record.String()+info+"RECORD,,\n"), 0o644)
	if w.err == nil {
		w.err = w.zip.Close()
	}
	return stem + "-py3-none-" + strings.Join(platforms, ".") + ".whl", w.archive.Bytes(), w.err
}

// A wheel is a zip file that lists its own files. It keeps its first error.
type wheel struct {
	archive bytes.Buffer
	zip     *zip.Writer
	record  strings.Builder
	date    time.Time
	err     error
}

func (w *wheel) copy(name, source string, mode fs.FileMode) {
	if w.err != nil {
		return
	}
	var data []byte
	data, w.err = os.ReadFile(source)
	w.add(name, data, mode)
}

func (w *wheel) add(name string, data []byte, mode fs.FileMode) {
	if w.err != nil {
		return
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: w.date}
	header.SetMode(mode)
	file, err := w.zip.CreateHeader(header)
	if err == nil {
		_, err = file.Write(data)
	}
	w.err = err
	sum := sha256.Sum256(data)
	fmt.Fprintf(&w.record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(data))
}

// goVersionParts are the release, a pre-release's kind and number, a pseudo-version's time and commit, and "dirty".
var goVersionParts = regexp.MustCompile(`^v(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.?(\d+))?(?:[-.](?:0\.)?(\d{14})-([0-9a-f]{12}))?(?:\+(dirty))?$`)

// pythonVersion spells a Go version as PEP 440 does, keeping the order of versions.
func pythonVersion(goVersion string) (string, error) {
	parts := goVersionParts.FindStringSubmatch(goVersion)
	if parts == nil {
		return "", fmt.Errorf("%s has no spelling as a wheel's version: tag vX.Y.Z, with -alpha.N, -beta.N or -rc.N if need be", goVersion)
	}
	kind, stamp, commit, dirty := parts[2], parts[4], parts[5], parts[6]
	version := parts[1] + map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[kind] + parts[3]
	if stamp != "" {
		if kind != "" { // the commit comes after that pre-release, but before a release
			version += ".post0"
		}
		version += ".dev" + stamp
		commit = "g" + commit // an id that is all digits would lose its leading zeros
	}
	if local := strings.Trim(commit+"."+dirty, "."); local != "" {
		version += "+" + local
	}
	return version, nil
}
