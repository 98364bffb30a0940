// Package logs reads the folders that SWE-bench's harness leaves, one for each patch.
package logs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// maxBytes bounds one log.
const maxBytes = 512 << 20

const (
	outputName = "test_output.txt"
	patchName  = "patch.diff"
	diaryName  = "run_instance.log"
)

// Folder is RUN/MODEL/INSTANCE.
type Folder struct {
	Path                 string
	Run, Model, Instance string
}

// Find lists the log folders at any depth of the roots.
func Find(roots []string) (folders []Folder, err error) {
	seen := map[Folder]string{} // the absolute path, by the three names
	for _, root := range roots {
		files, err := textio.FilesIn(root, ".txt", ".diff", ".log")
		if err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, func(file string) bool {
			return !slices.Contains([]string{outputName, patchName, diaryName}, strings.TrimSuffix(filepath.Base(file), ".gz"))
		})
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no folder with a %s or a %s", root, outputName, patchName)
		}
		for _, file := range files {
			dir, err := filepath.Abs(filepath.Dir(file))
			if err != nil {
				return nil, err
			}
			model := filepath.Dir(dir)
			folder := Folder{Run: filepath.Base(filepath.Dir(model)), Model: filepath.Base(model), Instance: filepath.Base(dir)}
			if first, taken := seen[folder]; taken && first != dir {
				return nil, fmt.Errorf("%s and %s have the same run, model and instance: rename one run's folder", first, dir)
			} else if !taken {
				seen[folder], folder.Path = dir, filepath.Dir(file)
				folders = append(folders, folder)
			}
		}
	}
	return folders, nil
}

// Grade gives the harness's outcome. If that is no label, its Reason is the cause.
func (f Folder) Grade(spec harness.Spec) (outcome harness.Outcome, labelled bool) {
	diary, _ := f.read(diaryName) // it only explains
	output, err := f.read(outputName)
	switch {
	case err == nil:
		outcome = harness.Grade(spec, output).Outcome
		labelled = !outcome.Infra
	case !errors.Is(err, fs.ErrNotExist):
		outcome.Reason = err.Error()
	case strings.Contains(diary, harness.ApplyFailed):
		outcome.Reason, labelled = "the patch did not apply", true
	default:
		if patch, err := f.read(patchName); err == nil && strings.TrimSpace(patch) == "" {
			return harness.Outcome{Empty: true, Reason: "the patch is empty"}, true
		}
		outcome.Reason = "there is no " + outputName + ", so the patch did not apply or the tests never started"
	}
	if !outcome.Resolved() && diary != "" {
		outcome.Symptom = harness.Symptom(output + "\n" + diary)
	}
	return outcome, labelled
}

// Patch is "" if it cannot be read.
func (f Folder) Patch() string {
	patch, _ := f.read(patchName)
	return patch
}

func (f Folder) read(name string) (string, error) {
	path := filepath.Join(f.Path, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		path += ".gz"
		info, err = os.Stat(path)
	}
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular(): // opening a pipe would wait
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxBytes:
		return "", fmt.Errorf("%s: %w", name, textio.TooLarge(maxBytes))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	in, err := textio.Unpack(file)
	if err == nil {
		_, err = io.Copy(&text, &textio.Limited{R: in, Limit: maxBytes})
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text.String(), nil
}
