package candidates

import (
	"regexp"
	"slices"
	"strings"
)

var (
	pathTag     = regexp.MustCompile(`<(?:path|file_path)>\s*([^<>]+?)\s*</(?:path|file_path)>`)
	bareTag     = regexp.MustCompile(`^</?\w+>$`)
	lineLeader  = regexp.MustCompile(`^(?:#+|//|[-*>] |\d+[.)] )\s*`)
	pathLabel   = regexp.MustCompile(`(?i)^\**(?:the )?(?:file(?: ?(?:name|path))?|path)\**:\**\s*`)
	quotedWord  = regexp.MustCompile("`([^`]+)`")
	fencedPath  = regexp.MustCompile("^[`~]{3,}\\w*[ :]+(?:\\w+=)?\"?([^\\s\"]+)\"?\\s*$")
	extensionAt = regexp.MustCompile(`\.[A-Za-z0-9]{1,12}$`)
)

// blockPath is what the text above a block says about its file.
type blockPath struct {
	stated string   // a line that is a path, here or above an earlier block
	hinted []string // names in the prose just above; one that exists in the base wins over stated
}

// pathAbove reads the lines between the previous block and this one.
func pathAbove(above []string, previous blockPath) blockPath {
	var hinted []string
	nearest := true
	for _, line := range slices.Backward(above) {
		line = strings.TrimSpace(line)
		if m := pathTag.FindStringSubmatch(line); m != nil {
			return blockPath{stated: m[1]}
		}
		if m := fencedPath.FindStringSubmatch(line); m != nil && hasPathShape(m[1]) {
			return blockPath{stated: m[1]}
		}
		name := undecorate(line)
		words := strings.Fields(name)
		switch {
		case len(words) == 0 || isFence(line) || bareTag.MatchString(line):
			continue
		case len(words) == 1 && (hasPathShape(name) || nearest && !strings.ContainsAny(line[len(line)-1:], ".:,!?")):
			return blockPath{stated: name}
		case nearest && len(words) <= 3 && hasPathShape(name) && !strings.Contains(name, "`"):
			return blockPath{stated: name, hinted: []string{name, words[len(words)-1]}}
		case nearest:
			hinted = append(quotedPaths(line), name)
		}
		nearest = false
	}
	if previous.stated == "" && len(hinted) == 2 {
		previous.stated = hinted[0]
	}
	if len(hinted) < 2 {
		hinted = append(hinted, previous.hinted[:min(len(previous.hinted), maxHints)]...)
	}
	return blockPath{stated: previous.stated, hinted: hinted}
}

const maxHints = 4

// undecorate strips the Markdown and labels that models put around a path.
func undecorate(line string) string {
	line = pathLabel.ReplaceAllString(lineLeader.ReplaceAllString(strings.TrimSpace(line), ""), "")
	return strings.Trim(line, "`*\"': \t")
}

func hasPathShape(name string) bool {
	return extensionAt.MatchString(name) || strings.Contains(name, "/") && !strings.ContainsAny(name, " <>")
}

func quotedPaths(line string) []string {
	var paths []string
	for _, m := range quotedWord.FindAllStringSubmatch(line, maxHints) {
		if hasPathShape(m[1]) {
			paths = append(paths, m[1])
		}
	}
	return paths
}
