package report

import (
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

// asGitHub renders Markdown with GitHub's own renderer, letting raw HTML through.
func asGitHub(t *testing.T, markdown string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough")
	cmd.Stdin = strings.NewReader(markdown)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

var codeElements = regexp.MustCompile(`(?s)<code[^>]*>[^<]*</code>`)

// Outside code, where GitHub makes no links or mentions, hostile text must leave the same page as harmless text.
func TestMarkdownKeepsTextAsText(t *testing.T) {
	rendered := func(text string) (page string, markers []string) {
		r, markers := hostileBatch(t, text)
		r.Title = Text("title" + text)
		return asGitHub(t, written(t, r.WriteMarkdown)), markers
	}
	harmless, _ := rendered("x")
	for _, text := range []string{
		"`", "`` a ``` b `", `a|b \| c \\| d\`, "</code></summary></details><script>x</script><!--", "%s %d &amp; ",
		"[a](https://example.invalid) ![b](c) www.example.invalid @someone #1 :smile: $x$ **a** ~~b~~",
		"a\n\n```\n````\n~~~\n# heading\n| a | b |\r- item\r\n</details>\n", "\x00\x1b\u202e",
	} {
		page, markers := rendered(text)
		if got, want := codeElements.ReplaceAllString(page, "CODE"), codeElements.ReplaceAllString(harmless, "CODE"); got != want {
			t.Errorf("%q changes the page:\n%s", text, got)
		}
		shown := text
		if end := strings.IndexFunc(text, func(r rune) bool { return r < ' ' }); end >= 0 {
			shown = text[:end]
		}
		for _, marker := range markers {
			wantIn(t, html.UnescapeString(page), marker+shown)
		}
	}
}
