package index

import (
	"errors"
	"path/filepath"

	"github.com/patchwinnow/winnow/internal/cachedir"
)

// Folder is where the index of a root is kept. Whatever else is put there is evicted with it.
func Folder(root string) (string, error) {
	cache, _ := cachedir.Find("")
	if cache == "" {
		return "", errors.New("there is no cache folder; set WINNOW_CACHE_DIR")
	}
	return filepath.Join(cache, indexFolder, shortHash(root)), nil
}
