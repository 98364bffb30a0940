package candidates

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

const (
	longestName = 255
	longestPath = 2048 // leaves room for a sandbox's own folder within the system's limit
)

var driveLetter = lazy.Regexp(`^[A-Za-z]:[/\\]`)

// safePath cleans a candidate's path, and refuses one that could write outside the work tree.
func safePath(name string) (string, *fault) {
	switch {
	case strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || strings.HasPrefix(name, "~/") || driveLetter().MatchString(name):
		return "", faultf(UnsafePath, "the path is absolute, and not inside the repository")
	case strings.ContainsRune(name, 0) || !utf8.ValidString(name):
		return "", faultf(UnsafePath, "the path is not valid UTF-8 text")
	case strings.TrimRightFunc(name, unicode.IsSpace) != name:
		return "", faultf(UnsafePath, "the path ends in white space, which a diff cannot keep")
	case len(name) > longestPath:
		return "", faultf(UnsafePath, "the path is longer than %d bytes", longestPath)
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '\\' }) {
		// Some file systems ignore case, and trailing dots and spaces.
		folded := strings.ToLower(strings.TrimRight(part, ". "))
		switch {
		case part == "..":
			return "", faultf(UnsafePath, "the path has a .. part, which could leave the repository")
		case folded == ".git" || folded == "git~1":
			return "", faultf(UnsafePath, "the path is inside git's own folder")
		case len(part) > longestName:
			return "", faultf(UnsafePath, "a part of the path is longer than %d bytes", longestName)
		}
	}
	cleaned := path.Clean(name)
	if cleaned == "." || strings.HasSuffix(name, "/") {
		return "", faultf(NoSuchFile, "the path does not name a file")
	}
	return cleaned, nil
}

// local makes an absolute path inside the root relative. It leaves any other as it is.
func (w *workspace) local(name string) string {
	if w.root == "" || len(name) > longestPath {
		return name
	}
	full := name
	if address, err := url.Parse(name); err == nil && strings.HasPrefix(name, "file:///") {
		full = address.Path
	} else if strings.HasPrefix(name, "~/") {
		full = paths.WithHome(name)
	}
	if !path.IsAbs(full) {
		// git's a/ and b/ swallow the first slash. A root such as /app could as well be a new folder's name.
		top, _, _ := strings.Cut(w.root[1:], "/")
		if rest, ok := strings.CutPrefix(name, w.root[1:]+"/"); ok && top != w.root[1:] {
			if _, taken := w.baseMode(top); !taken {
				return rest
			}
		}
		return name
	}
	parts := strings.Split(full, "/")
	if slices.Contains(parts, "..") {
		return name
	}
	for _, alias := range w.aliases {
		if rest, inside := strings.CutPrefix(full, path.Clean(alias)+"/"); inside {
			return rest
		}
	}
	// The root may be spelled through a symlink. Links below it are the base's, and are not followed.
	for n := 2; n < len(parts); n++ {
		folder, err := paths.Real(strings.Join(parts[:n], "/") + "/")
		if err != nil {
			break
		} else if folder == w.root {
			return strings.TrimLeft(strings.Join(parts[n:], "/"), "/")
		}
	}
	return name
}
