package runner

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A tapReader reads TAP 12 to 14. Subtests come before the line that names their parent,
// so results wait in a stack of levels until that line arrives.
type tapReader struct {
	results *results
	levels  []tapLevel
	planned int // by the top-level plans
	counted int
	kept    int
	yamlEnd string // the line that closes the open YAML block

	// tape names its tests in comments, the first of which follows the version, and puts no dash before an assertion.
	// Others' comments are remarks.
	afterVersion, isTape bool
	heading              string
}

type tapLevel struct {
	tests []tapTest
	count int
	name  string // of the subtest being read, from its comment
}

type tapTest struct {
	id      string
	outcome Outcome
}

const maxTAPDepth = 32

var (
	tapPoint     = lazy.Regexp(`^(not )?ok(?: +(\d+))?(?:$| +(?:- *)?(.*))`)
	tapDirective = lazy.Regexp(`(?i)(?:^|\s)#\s*(skip|todo|time=)`)
	tapPlan      = lazy.Regexp(`^1\.\.(\d{1,9})\s*(?:#|$)`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

func newTAPReader(r *results) *tapReader {
	return &tapReader{results: r, levels: make([]tapLevel, maxTAPDepth+1)}
}

func (t *tapReader) line(text string) {
	text = strings.TrimRight(textio.WithoutTerminalCodes(text), " \t")
	if t.yamlEnd != "" {
		indent := strings.TrimSuffix(t.yamlEnd, "...")
		inside := text == "" || strings.HasPrefix(text, indent)
		if text == t.yamlEnd || !inside {
			t.yamlEnd = ""
		}
		if inside {
			return
		}
	}
	bare := strings.TrimLeft(text, " ")
	indent := len(text) - len(bare)
	depth := indent / 4
	title, isComment := strings.CutPrefix(text, "# ")
	if t.afterVersion {
		t.isTape, t.heading = isComment && !strings.HasPrefix(title, "Subtest"), ""
	}
	t.afterVersion = text == "TAP version 13"
	switch {
	case isComment && t.isTape:
		t.heading = title + " > "
	case bare == "---" && indent > 0:
		t.yamlEnd = text[:indent] + "..."
	case indent%4 != 0 || depth >= maxTAPDepth:
	case strings.HasPrefix(bare, "Bail out!"):
		t.results.cut = true
	case strings.HasPrefix(bare, "# Subtest: "):
		t.levels[depth].name = tapEscapes.Replace(strings.TrimPrefix(bare, "# Subtest: "))
	case strings.HasPrefix(bare, "ok") || strings.HasPrefix(bare, "not ok"):
		if m := tapPoint().FindStringSubmatch(bare); m != nil {
			if t.kept == 0 && (m[2] == "" || strings.HasSuffix(bare, "- "+m[3])) {
				t.isTape, t.heading = false, ""
			}
			t.point(depth, m[1] == "", m[2], m[3])
		}
	case depth == 0:
		if m := tapPlan().FindStringSubmatch(bare); m != nil {
			n, _ := strconv.Atoi(m[1]) // at most nine digits
			t.planned += n
		}
	}
}

func (t *tapReader) point(depth int, ok bool, number, name string) {
	outcome := Failed
	if ok {
		outcome = Passed
	}
	if m := tapDirective().FindStringSubmatchIndex(name); m != nil {
		switch directive := strings.ToLower(name[m[2]:m[3]]); {
		case directive == "skip":
			outcome = Skipped
		case directive == "todo" && !ok:
			outcome = XFailed
		}
		name = name[:m[0]]
	}
	level := &t.levels[depth]
	level.count++
	name = cmp.Or(tapEscapes.Replace(strings.TrimSpace(name)), number, strconv.Itoa(level.count))
	t.adopt(depth, name)
	t.keep(depth, tapTest{name, outcome})
	if depth == 0 {
		t.counted++
	}
}

// adopt moves the results below depth up to it, under their parent's name.
func (t *tapReader) adopt(depth int, parent string) {
	for _, test := range t.levels[depth+1].tests {
		t.keep(depth, tapTest{parent + " > " + test.id, test.outcome})
	}
	t.levels[depth+1] = tapLevel{}
}

func (t *tapReader) keep(depth int, test tapTest) {
	if depth == 0 {
		// TAP has no reruns, so assertions of one name are as many tests.
		t.kept++
		t.results.addAs(t.results.identify(testKey{t.heading + test.id, strconv.Itoa(t.kept)}), test.id, test.outcome)
	} else if t.results.admit(test.id) {
		t.levels[depth].tests = append(t.levels[depth].tests, test)
	}
}

func (t *tapReader) end() {
	for depth := maxTAPDepth - 1; depth >= 0; depth-- {
		if len(t.levels[depth+1].tests) > 0 {
			t.results.cut = true
			t.adopt(depth, t.levels[depth].name)
		}
	}
	if t.counted != t.planned {
		t.results.cut = true
	}
}
