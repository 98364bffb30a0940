package candidates

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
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
		return "", faultf(UnsafePath, "the path is absolute; it must be relative to the repository's root")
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
