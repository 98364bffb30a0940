package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// ignoreComment matches `winnow: ignore` and `winnow: ignore[a, b]` in any language's comment.
var ignoreComment = lazy.Regexp(`(?:#|//|/\*|--|^\s*\*)\s*winnow:\s*ignore(?:\s*\[([^\]]*)\]|\s|$)`)

func (p *pass) silencedByPath(check, path string) bool {
	return slices.ContainsFunc(p.Base.Config.Silence, func(s config.Silence) bool {
		return (len(s.Checks) == 0 || slices.Contains(s.Checks, check)) && config.Matches(s.Paths, path)
	})
}

// isSilenced looks for a comment on the finding's line, and among the comments and decorators directly above it.
func (p *pass) isSilenced(f finding, at *side) bool {
	if p.silencedByPath(p.check.Name, f.path) {
		return true
	} else if at == nil || f.severity == verdict.SeverityError {
		return false
	}
	for number := max(f.line, 1); number > 0; number-- {
		line := strings.TrimSpace(at.line(number))
		if number < f.line && !isCommentLine(line) && !strings.HasPrefix(line, "@") {
			break
		}
		if ignores(line, p.check.Name) && (!p.ForPool && !p.CI || p.baseHasLine(at, line)) {
			return true
		}
	}
	return false
}

func isCommentLine(line string) bool {
	return slices.ContainsFunc([]string{"#", "//", "/*", "* ", "*/", "--"}, func(start string) bool { return strings.HasPrefix(line, start) })
}

func ignores(line, check string) bool {
	if !strings.Contains(line, "winnow:") {
		return false
	}
	match := ignoreComment().FindStringSubmatch(line)
	if match == nil {
		return false
	}
	named := strings.FieldsFunc(match[1], func(r rune) bool { return r == ',' || r == ' ' })
	return !strings.HasSuffix(match[0], "]") || slices.Contains(named, check)
}

// baseHasLine reports whether the change added no copy of a line to the file.
func (p *pass) baseHasLine(at *side, line string) bool {
	type lineIn struct{ path, line string }
	return share(p, lineIn{at.path, line}, func() bool {
		f := p.pairOf[at.path]
		count := func(s *side) int { return bytes.Count(s.source, []byte(line)) }
		return f == nil || f.old != nil && count(f.old) >= count(at)
	})
}
