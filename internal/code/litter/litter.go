// Package litter knows the files that tools leave behind in a checkout, and tells what names an edit starts to use.
package litter

import (
	"bytes"
	"iter"
	"path"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var byproduct = lazy.Regexp(`(?:\.(?:orig|rej|bak\d*|backup|old|save|sw[op]|tmp|py[co]|tsbuildinfo|gc(?:da|no)|prof(?:raw)?)|~)$|` +
	`(?:^|/)(?:\.DS_Store|Thumbs\.db|nohup\.out|\.coverage(?:\.[^/]+)?|\.eslintcache|\.#[^/]+|#[^/]+#|` +
	`\.aider\.(?:chat|input|llm)\.[^/]+|\.claude/settings\.local\.json)$|` +
	`(?:^|/)(?:__pycache__|\.\w+_cache|\.hypothesis|\.ipynb_checkpoints|\.nyc_output|htmlcov|\.gradle|\.turbo|\.next|` +
	`\.parcel-cache|CMakeFiles|[^/]+\.egg-info|\.aider\.tags[^/]*)/`)

// IsByproduct reports whether a path is a cache, a backup copy or the like, which nobody writes on purpose.
func IsByproduct(name string) bool { return byproduct().MatchString(name) }

var lockFile = lazy.Regexp(`^(?:.+\.lock(?:b|file|\.(?:json|hcl))?|(?:package|pnpm|conda)-lock\.(?:json|ya?ml)|` +
	`(?:npm-)?shrinkwrap\.(?:json|yaml)|go(?:\.work)?\.sum|` +
	`(?:Package|Cartfile)\.resolved|pylock(?:\..+)?\.toml|cabal\.project\.freeze|\.pnp\.(?:c?js|loader\.mjs))$`)

// IsLock reports whether a file is a package manager's record of the versions that it chose.
func IsLock(name string) bool { return lockFile().MatchString(path.Base(name)) }

// Words yields what could name a file or a module in a text: the parts of each dotted word, and its tails.
// So "pkg.logo.png" gives itself, pkg, logo.png, logo and png.
func Words(text []byte) iter.Seq[string] {
	apart := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	const longestName = 255
	return func(yield func(string) bool) {
		for field := range bytes.FieldsFuncSeq(text, apart) {
			if len(field) > longestName {
				continue
			}
			for rest := strings.TrimRight(string(field), "."); rest != ""; {
				part, after, dotted := strings.Cut(rest, ".")
				if !yield(rest) || dotted && part != "" && !yield(part) {
					return
				}
				rest = after
			}
		}
	}
}

// AddedLines are the lines that after has more often than before.
func AddedLines(before, after []byte) (added []byte) {
	had := map[string]int{}
	for line := range bytes.Lines(before) {
		had[string(line)]++
	}
	for line := range bytes.Lines(after) {
		if had[string(line)] > 0 {
			had[string(line)]--
		} else {
			added = append(added, line...)
		}
	}
	return added
}
