package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/sandbox"
)

// Lay puts files into scratch, and returns shell code that writes them into the current folder, or exits 1.
// Git does the writing, from a repository of its own: it applies .gitattributes, and follows no link.
func Lay(scratch string, files []sandbox.File) (string, error) {
	dir, err := os.MkdirTemp(scratch, "files-")
	if err != nil {
		return "", err
	}
	steps := []string{"export GIT_DIR=" + shell.Quote(filepath.Join(dir, "git")) + " GIT_WORK_TREE=.", "git init -q --template="}
	for i, f := range files {
		if !fs.ValidPath(f.Path) || f.Path == "." || strings.ContainsRune(f.Path, 0) || strings.Contains(strings.ToLower("/"+f.Path+"/"), "/.git/") {
			return "", fmt.Errorf("%w: %q", sandbox.ErrBadPath, f.Path)
		}
		if f.Remove { // with the folders that it empties, which Python would import as packages
			folder := shell.Quote("./" + path.Dir(f.Path))
			steps = append(steps, "rm -rf "+shell.Quote("./"+f.Path),
				fmt.Sprintf("{ rm -rf %s/__pycache__; rmdir -p %[1]s 2>/dev/null || :; }", folder))
			continue
		}
		source, mode := filepath.Join(dir, strconv.Itoa(i)), "100644"
		if f.Mode&fs.ModeSymlink != 0 {
			mode = "120000"
		} else if f.Mode&0o100 != 0 {
			mode = "100755"
		}
		if err := os.WriteFile(source, f.Content, 0o644); err != nil {
			return "", err
		}
		steps = append(steps, fmt.Sprintf(`git update-index --add --cacheinfo %s "$(git hash-object -w --no-filters %s)" %s`,
			mode, shell.Quote(source), shell.Quote(f.Path)))
	}
	return strings.Join(append(steps, "git checkout-index --force --all"), " || exit 1\n") + " || exit 1", nil
}
