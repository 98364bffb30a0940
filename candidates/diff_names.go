package candidates

import (
	"path"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const devNull = "/dev/null"

// diffNames are the two paths of a file's header, with whatever prefixes they were given.
type diffNames struct {
	old, new  string
	operation operation
}

// readGitHeader splits "a/x b/x". Names may hold spaces, so the split is where the halves agree.
func (n *diffNames) readGitHeader(text string) {
	text = strings.TrimRight(text, " \t")
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		n.old, n.new = unquote(quoted), unquote(strings.TrimSpace(text[len(quoted):]))
		return
	}
	n.old, n.new, _ = strings.Cut(text, " ")
	for i := range min(len(text), longestPath) {
		if text[i] == ' ' && (text[:i] == text[i+1:] || samePastPrefix(text[:i], text[i+1:])) {
			n.old, n.new = text[:i], text[i+1:]
			return
		}
	}
	n.new = unquote(n.new)
}

// readPair reads the text after --- and +++, which is surer than git's header.
func (n *diffNames) readPair(oldLine, newLine string) {
	oldName, oldAbsent := nameAndAbsence(oldLine)
	newName, newAbsent := nameAndAbsence(newLine)
	if oldAbsent && !newAbsent {
		n.operation = create
	} else if newAbsent && !oldAbsent { // some build tools date every file at the epoch
		n.operation = remove
	}
	// With one side /dev/null, only git's header can show whether the other has a prefix.
	if oldName != devNull && oldName != n.old || newName != devNull && newName != n.new {
		n.old, n.new = oldName, newName
	}
}

var (
	spacedTimestamp = lazy.Regexp(` +(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.*)$`)
	// absenceStamp is the epoch in any time zone, as GNU and BSD diff -N write it, or Subversion's word.
	absenceStamp = lazy.Regexp(`^(?:(?:1970-01-01|1969-12-31) \d\d:\d\d:00|Thu Jan +0?1 \d\d:\d\d:00 1970|Wed Dec 31 \d\d:\d\d:00 1969|\(nonexistent\))`)
)

// nameAndAbsence drops diff's timestamp. That may say that the file is missing.
func nameAndAbsence(text string) (name string, absent bool) {
	name, stamp, _ := strings.Cut(spacedTimestamp().ReplaceAllString(text, "\t$1"), "\t")
	name = unquote(strings.TrimSpace(name))
	if isDevNull(name) {
		return devNull, true
	}
	return name, absenceStamp().MatchString(stamp)
}

func isDevNull(name string) bool {
	return name == devNull || name == "a"+devNull || name == "b"+devNull
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// pastPrefix drops the first folder, unless the path is absolute or starts with dots.
func pastPrefix(name string) (string, bool) {
	prefix, rest, found := strings.Cut(name, "/")
	if !found || strings.Trim(prefix, ".") == "" || strings.EqualFold(prefix, ".git") {
		return name, false
	}
	return rest, true
}

func samePastPrefix(a, b string) bool {
	restA, okA := pastPrefix(a)
	restB, okB := pastPrefix(b)
	return okA && okB && restA == restB
}

func hasGitPrefix(name string) bool {
	return strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/")
}

// readings lists the paths that the header may mean, likeliest first.
func (n *diffNames) readings() []string {
	oldName, newName := n.old, n.new
	oneSided := isDevNull(oldName) || isDevNull(newName)
	if isDevNull(oldName) {
		oldName = newName
	} else if isDevNull(newName) || newName == "" {
		newName = oldName
	}
	oldRest, _ := pastPrefix(oldName)
	newRest, prefixed := pastPrefix(newName)
	switch {
	case oldName == newName && hasGitPrefix(newName) && oneSided:
		return []string{newRest, newName}
	case oldName == newName && prefixed:
		return []string{newName, newRest}
	case samePastPrefix(oldName, newName) && hasGitPrefix(newName):
		return []string{newRest}
	case samePastPrefix(oldName, newName):
		return []string{newRest, newName, oldName}
	case hasGitPrefix(oldName) && hasGitPrefix(newName):
		oldName, newName = oldRest, newRest
		if !strings.HasPrefix(newName, oldName) {
			return []string{newName}
		}
	case oldRest == newName || newRest == oldName:
		return []string{shorter(oldName, newName)}
	}
	if strings.HasPrefix(newName, oldName) { // diff -u f f.new
		return []string{oldName, newName}
	}
	return []string{newName, oldName}
}

func shorter(a, b string) string {
	if len(a) < len(b) {
		return a
	}
	return b
}

// precedesOtherFile recognises a git header that is whole without hunks, followed by a plain diff of another file.
func (n *diffNames) precedesOtherFile(extended, pair []string) bool {
	if len(extended) == 0 || promisesHunks(extended) {
		return false
	}
	for _, line := range pair[:2] {
		other, _ := nameAndAbsence(trimEnding(line)[len("--- "):])
		if strings.HasSuffix(n.old, path.Base(other)) || strings.HasSuffix(n.new, path.Base(other)) {
			return false
		}
	}
	return true
}
