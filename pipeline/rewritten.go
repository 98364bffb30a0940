package pipeline

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/align"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// rewrittenText is the lines that supplied files change in the base, each with
// the less indented lines above it: in any language, those name its test.
func (r *run) rewrittenText(supplied []sandbox.File) string {
	var text strings.Builder
	for _, f := range supplied {
		old, _ := fs.ReadFile(r.base, f.Path) // a new file has no old lines
		before, after := slices.Collect(strings.Lines(string(old))), slices.Collect(strings.Lines(string(f.Content)))
		for _, span := range align.Diff(before, after) {
			writeWithHeadings(&text, before, span.Start, span.End)
			writeWithHeadings(&text, after, span.ReplStart, span.ReplEnd)
		}
	}
	return text.String()
}

func writeWithHeadings(text *strings.Builder, lines []string, start, end int) {
	depth := 0
	for i := end - 1; i >= 0 && (i >= start || depth > 0); i-- {
		code := strings.TrimLeft(lines[i], " \t")
		indent := len(lines[i]) - len(code)
		// The end of a long signature, "):", is not a heading but leads to one.
		if strings.TrimSpace(code) != "" && (i >= start || indent < depth && !strings.HasPrefix(code, ")")) {
			text.WriteString(lines[i])
			depth = indent
		}
	}
}

var testQualifiers = lazy.Regexp(`^.*(?:::| > )|^[\w.]+\.`)

// isRewritten reports whether rewrittenText names a test.
func isRewritten(text, test string) bool {
	unparameterised, _, _ := strings.Cut(test, "[")
	name, _, _ := strings.Cut(testQualifiers().ReplaceAllString(unparameterised, ""), "/")
	return strings.Contains(text, name) && regexp.MustCompile(`(?:^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`(?:\W|$)`).MatchString(text)
}

// warnOfPinnedTests points out candidates that fail only tests whose new versions the caller supplied.
func (r *run) warnOfPinnedTests() {
	rewritten := map[string]bool{}
	for _, p := range r.validRepros() {
		if p.record.Tests != nil {
			maps.Copy(rewritten, setOf(p.targets()))
		}
	}
	var blamed []string
	for _, c := range r.file.Candidates {
		if c.Tests != nil && c.Tests.RegressedCount > 0 && !slices.ContainsFunc(c.Tests.Regressed, func(t verdict.Regressed) bool { return !rewritten[t.Test] }) &&
			(c.Fixes() || *c.Reproduction == verdict.NotEvaluated) {
			blamed = append(blamed, c.ID)
		}
	}
	if len(blamed) > 0 {
		r.warn("the only tests broken by %s are ones that the reproduction rewrites; if their old versions pin the bug, leave them out of the test command", listOf(blamed))
	}
}
