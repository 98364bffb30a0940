package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/sandbox"
)

// readSupplied reads the files that --test-patch and --add name.
func (f *validateFlags) readSupplied(root string) error {
	for _, name := range f.testPatches {
		if name == "" {
			continue // a script's way to give none
		}
		patch, err := textio.ReadPath(name, candidates.MaxBytes)
		if err != nil {
			return fmt.Errorf("--test-patch: %w", err)
		} else if len(patch) == 0 {
			return fmt.Errorf("--test-patch: %s is empty", name)
		}
		f.Patches = append(f.Patches, string(patch))
	}
	placed := map[string][]byte{}
	for _, argument := range f.added {
		source, destination := placeOf(root, argument)
		files, err := f.readTree(source, destination)
		if err != nil {
			return fmt.Errorf("--add: %w", err)
		} else if len(files) == 0 {
			return fmt.Errorf("--add: %s holds no file", source)
		}
		for _, file := range files {
			if earlier, taken := placed[file.Path]; taken && !bytes.Equal(earlier, file.Content) {
				return fmt.Errorf("--add: two files would go to %s; give one another place with SRC:DEST", file.Path)
			}
			placed[file.Path] = file.Content
		}
		f.Files = append(f.Files, files...)
	}
	return nil
}

// placeOf splits SRC[:DEST]. Without DEST, a file inside the repository keeps its place and any other goes to the root.
func placeOf(root, argument string) (source, destination string) {
	source = argument
	if _, err := os.Stat(argument); err != nil && strings.Contains(argument, ":") {
		split := strings.LastIndexByte(argument, ':')
		source, destination = argument[:split], argument[split+1:]
	}
	if destination == "" {
		folder, _ := filepath.Abs(filepath.Dir(filepath.Clean(source))) // a failure shows when the source is read
		folder, _ = filepath.EvalSymlinks(folder)
		if relative, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(relative) {
			destination = relative + "/"
		}
	}
	if destination == "" || destination == "." || strings.HasSuffix(destination, "/") {
		destination = path.Join(destination, filepath.Base(source))
	}
	return source, destination
}

// readTree notes each file that it reads among the inputs.
func (f *validateFlags) readTree(source, destination string) ([]sandbox.File, error) {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return nil, err
	}
	var files []sandbox.File
	err = filepath.WalkDir(source, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() && (entry.Name() == "__pycache__" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		file := sandbox.File{Path: path.Join(destination, strings.TrimPrefix(name, source)), Mode: 0o644}
		if info.Mode()&0o100 != 0 {
			file.Mode = 0o755
		}
		file.Content, err = os.ReadFile(name)
		files, f.Inputs = append(files, file), append(f.Inputs, name)
		return err
	})
	return files, err
}
