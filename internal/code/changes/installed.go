package changes

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/litter"
)

// dropInstalled takes out the untracked files that tools wrote and nobody told git to ignore, and names their folders.
func (s *Set) dropInstalled(found map[string]difference) (gaps []Gap) {
	installed := map[string]bool{}
	for name, d := range found {
		if !d.untracked {
			continue
		}
		prefix := ""
		for part := range strings.SplitSeq(name, "/") {
			prefix = path.Join(prefix, part)
			if _, known := installed[prefix]; !known {
				installed[prefix] = s.isInstalled(prefix)
			}
			if installed[prefix] {
				delete(found, name)
				break
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(installed)) {
		if installed[folder] && path.Base(folder) != "__pycache__" {
			gaps = append(gaps, Gap{Path: folder, Reason: "installed", Message: "it holds packages or a tool's cache"})
		}
	}
	return gaps
}

// isInstalled also knows a link to such a folder, which a rule like "node_modules/" does not ignore.
func (s *Set) isInstalled(name string) bool {
	if _, err := fs.Lstat(s.Base.Files, name); err == nil {
		return false
	}
	return path.Base(name) == "__pycache__" || path.Ext(name) == ".egg-info" || litter.IsEnvironment(os.DirFS(s.root), name)
}
