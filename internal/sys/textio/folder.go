package textio

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FilesIn lists, in order, the files at any depth of dir that have one of the extensions, gzipped or not.
// It leaves out what is hidden, and a gzipped file beside its unpacked copy.
func FilesIn(dir string, extensions ...string) (files []string, err error) {
	root := dir + string(filepath.Separator) // so that a link to a folder is followed
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") {
			if entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		plain, packed := strings.CutSuffix(path, ".gz")
		if packed {
			if _, err := os.Stat(plain); err == nil {
				return nil
			}
		}
		if !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(plain))) {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
