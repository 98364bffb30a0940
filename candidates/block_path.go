package candidates

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var (
	pathTag     = lazy.Regexp(`<(?:path|file_path)>\s*([^<>]+?)\s*</(?:path|file_path)>`)
	bareTag     = lazy.Regexp(`^(?:</?\w+>|<!\[CDATA\[|\]\]>|<\w+_line>\d+)+$`)
	lineLeader  = lazy.Regexp(`^(?:#+|//|[-*>] |\d+[.)] )\s*`)
	pathLabel   = lazy.Regexp(`(?i)^\**(?:the )?(?:file(?: ?(?:name|path))?|path)\**:\**\s*`)
	leadingVerb = lazy.Regexp(`(?i)^(?:(?:create|add|new|edit|update|modify|change|in|to|the|file):? +)+`)
	proseWord   = lazy.Regexp("`[^`]+`|[\\pL\\pN_./\\\\-]+")
	fencedPath  = lazy.Regexp("^[`~]{3,}\\w*[ :]+(?:\\w+=)?\"?([^\\s\"]+)\"?\\s*$")
	extensionAt = lazy.Regexp(`\.[A-Za-z0-9]{1,12}$`)
)

// blockPath is what the text above a block says about its file.
type blockPath struct {
	stated    string   // a line that is a path, here or above an earlier block
	hinted    []string // names in the prose since then, latest first; the base decides among them and stated
	fromProse bool     // stated is only the one name in a sentence
}

// pathAbove reads the lines between the previous block and this one.
func pathAbove(above []string, previous blockPath, creates bool) blockPath {
	var hinted []string
	nearest := true
	for _, line := range slices.Backward(above) {
		line = strings.TrimSpace(line)
		if m := pathTag().FindStringSubmatch(line); m != nil {
			return blockPath{stated: m[1]}
		}
		if m := fencedPath().FindStringSubmatch(line); m != nil && hasPathShape(m[1]) {
			return blockPath{stated: m[1]}
		}
		name := undecorate(line)
		words := strings.Fields(name)
		switch {
		case !strings.ContainsFunc(name, isWordCharacter) || isFence(line) || bareTag().MatchString(line):
			continue
		case len(words) == 1 && (hasPathShape(name) || nearest && !strings.ContainsAny(line[len(line)-1:], ".:,!?")):
			return blockPath{stated: name, hinted: hinted}
		case nearest && len(words) <= 3 && hasPathShape(name) && !strings.Contains(name, "`"):
			return blockPath{stated: leadingVerb().ReplaceAllString(name, ""), hinted: []string{name, words[len(words)-1]}}
		case nearest:
			if hinted = pathsIn(line); len(hinted) == 0 && hasPathShape(name) {
				hinted = []string{name} // a long name with spaces
			}
		}
		nearest = false
	}
	if len(hinted) == 1 && (creates || previous.stated == "") {
		return blockPath{stated: hinted[0], fromProse: true}
	}
	hinted = append(hinted, previous.hinted...)
	previous.hinted = hinted[:min(len(hinted), maxHints)]
	return previous
}

// inDoubt reports whether the prose names what is plainly another file, and not just an attribute such as os.path.
func (p blockPath) inDoubt() bool {
	return p.stated == "" || slices.ContainsFunc(p.hinted, func(name string) bool {
		return !strings.HasSuffix(name, p.stated) && !strings.HasSuffix(p.stated, name) && path.Ext(name) == path.Ext(p.stated)
	})
}

const maxHints = 8

// undecorate strips the Markdown and labels that models put around a path.
func undecorate(line string) string {
	line = pathLabel().ReplaceAllString(lineLeader().ReplaceAllString(strings.TrimSpace(line), ""), "")
	return strings.Trim(line, "`*\"': \t")
}

func hasPathShape(name string) bool {
	return extensionAt().MatchString(name) || strings.Contains(name, "/") && !strings.ContainsAny(name, " <>")
}

// pathsIn finds the words of a sentence that could be paths. Those in backticks may have spaces.
func pathsIn(sentence string) []string {
	var paths []string
	for _, m := range proseWord().FindAllString(sentence, 200) {
		word := strings.TrimRight(strings.Trim(m, "`"), ".")
		if extensionAt().MatchString(word) && !slices.Contains(paths, word) && len(paths) < maxHints {
			paths = append(paths, word)
		}
	}
	return paths
}
