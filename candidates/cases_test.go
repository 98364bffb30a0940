package candidates_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
)

type applyCase struct {
	Name, Candidate string
	Files, Modes    map[string]string
	Want            map[string]*string
	WantModes       map[string]string `json:"want_modes"`
	Refuse          candidates.Status
	Repairs         []candidates.RepairKind // checked when given
}

func applyCases(t testing.TB) []applyCase {
	var cases []applyCase
	for _, name := range []string{"apply.jsonl", "apply-more.jsonl"} {
		data, err := os.ReadFile("../fixtures/cases/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var c applyCase
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (c applyCase) trees() (base, want tree) {
	modes := map[string]fs.FileMode{"": 0o644, "644": 0o644, "755": 0o755}
	base = tree{}
	for name, content := range c.Files {
		base[name] = file{content, modes[c.Modes[name]]}
	}
	want = maps.Clone(base)
	for name, content := range c.Want {
		if delete(want, name); content != nil {
			want[name] = file{*content, modes[c.WantModes[name]]}
		}
	}
	return base, want
}

func TestCases(t *testing.T) {
	for _, c := range applyCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			base, want := c.trees()
			if c.Refuse != "" {
				wantRefusal(t, base.fs(), candidates.Parse([]byte(c.Candidate)), c.Refuse)
				return
			}
			change := wantTree(t, base, c.Candidate, want)
			var kinds []candidates.RepairKind
			for _, repair := range change.Repairs {
				kinds = append(kinds, repair.Kind)
			}
			if c.Repairs != nil && !slices.Equal(kinds, c.Repairs) {
				t.Errorf("repairs %v, want %v", change.Repairs, c.Repairs)
			}
			wantTree(t, base, change.Diff(), want)
			checkEdits(t, base, c.Candidate, want)
		})
	}
}

// checkEdits holds Edits to its promise: as edits.json they give the same tree, or say why they cannot.
func checkEdits(t *testing.T, base tree, patch string, want tree) {
	t.Helper()
	edits := candidates.Parse([]byte(patch)).Edits()
	if slices.ContainsFunc(edits, func(e candidates.Edit) bool { return e.Lost != "" }) {
		return
	}
	change, err := candidates.Parse([]byte(editsJSON(edits))).Apply(base.fs())
	if err == nil && !maps.Equal(base.after(change), want) {
		t.Fatalf("as edits.json the patch gives\n%#v\nnot\n%#v\nThe patch is\n%q", base.after(change), want, patch)
	}
}

func at(line int, lines ...string) edit { return edit{"d/f.py", line, lines} }

// kinds are situations that every format can be in. Old and want are the content of d/f.py.
var kinds = []struct {
	name, old string
	edits     []edit
	want      string
	refuse    candidates.Status
}{
	{"crlf target", "a\r\nb\r\n", []edit{at(1, " a", "-b", "+c", "+d")}, "a\r\nc\r\nd\r\n", ""},
	{"mixed endings", "a\r\nb\nc\r\nd\n", []edit{at(2, "-b", "+B", " c")}, "a\r\nB\nc\r\nd\n", ""},
	{"bom target", "\uFEFFa\nb\n", []edit{at(1, "-a", "+c", " b")}, "\uFEFFc\nb\n", ""},
	{"above a bom", "\uFEFFa\n", []edit{at(1, "+c", " a")}, "\uFEFFc\na\n", ""},
	{"no final newline", "a\nb", []edit{at(1, " a", "-b", "+c")}, "a\nc", ""},
	{"append without final newline", "a\r\nb", []edit{at(2, " b", "+c")}, "a\r\nb\r\nc", ""},
	{"latin-1 elsewhere", "caf\xe9\nb\n", []edit{at(2, "-b", "+c")}, "caf\xe9\nc\n", ""},
	{"indent shift", "def f():\n    if a:\n        b\n", []edit{at(2, " if a:", "     b", "+    c")}, "def f():\n    if a:\n        b\n        c\n", ""},
	{"trailing whitespace", "a  \nb \n", []edit{at(1, " a", "-b", "+c")}, "a  \nc\n", ""},
	{"wrong line", "a\nb\nc\n", []edit{at(40, " b", "-c", "+d")}, "a\nb\nd\n", ""},
	{"literal text", "a\n", []edit{at(1, "-a", `+$1 ${2} \1\n %s é`)}, "$1 ${2} \\1\\n %s é\n", ""},
	{"odd separators", "a\n\f\nb\u2028c\n", []edit{at(2, " \f", "-b\u2028c", "+d\ve")}, "a\n\f\nd\ve\n", ""},
	{"fence in content", "```\na\n```\n", []edit{at(1, " ```", "-a", "+b", " ```")}, "```\nb\n```\n", ""},
	{"divider in content", "a\nb\n", []edit{at(2, "-b", "+Heading", "+=======")}, "a\nHeading\n=======\n", ""},
	{"removal", "a\nb\nc\n", []edit{at(2, "-b")}, "a\nc\n", ""},
	{"blank line added", "a\nb\n", []edit{at(1, " a", "+")}, "a\n\nb\n", ""},
	{"in sequence", "a\n", []edit{at(1, "+b", " a"), at(1, "-b", "+c")}, "c\na\n", ""},
	{"fills an empty file", "", []edit{at(0, "+a", "+", "+b")}, "a\n\nb\n", ""},
	{"ambiguous", "a\nx\nb\nx\n", []edit{at(40, "-x", "+y")}, "", candidates.Ambiguous},
	{"near miss", "if a <= b:\n    c\n", []edit{at(1, " if a >= b:", "-    c", "+    d")}, "", candidates.NotFound},
	{"all or nothing", "a\nb\n", []edit{at(1, "-a", "+c"), at(2, "-x", "+y")}, "", candidates.NotFound},
	{"already applied", "a\nc\n", []edit{at(1, " a", "-b", "+c")}, "", candidates.AlreadyApplied},
	{"already exists", "a\n", []edit{at(0, "+b")}, "", candidates.AlreadyExists},
	{"no such file", "a\n", []edit{{"f.py", 1, []string{"-a", "+b"}}}, "", candidates.NoSuchFile},
}

func TestEveryKindInEveryFormat(t *testing.T) {
	ways := maps.Clone(savings)
	ways["in prose"] = func(text string) string {
		if !strings.Contains(text, "SEARCH") {
			text = "```\n" + text + "```\n"
		}
		return "I read d/g.py first, and this fixes it.\n\n" + text + "\n- It is short.\n- It works.\n"
	}
	for _, kind := range kinds {
		for format, write := range formats {
			for way, save := range ways {
				t.Run(kind.name+"/"+format+"/"+way, func(t *testing.T) {
					base, patch := tree{"d/f.py": {kind.old, 0o755}}, save(write(kind.edits...))
					if kind.refuse != "" {
						wantRefusal(t, base.fs(), candidates.Parse([]byte(patch)), kind.refuse)
					} else {
						wantTree(t, base, patch, tree{"d/f.py": {kind.want, 0o755}})
					}
				})
			}
		}
	}
}

func TestNewFileInEveryFormat(t *testing.T) {
	for _, name := range []string{"Makefile", "new/deep/é.txt", "field notes/week one.txt", ".github/x.yml", "a/b.txt"} {
		for format, write := range formats {
			t.Run(name+"/"+format, func(t *testing.T) {
				wantTree(t, tree{}, write(edit{name, 0, []string{"+a"}}), treeOf(map[string]string{name: "a\n"}))
			})
		}
	}
}

func TestUnsafePathInEveryFormat(t *testing.T) {
	base := tree{"d/f.txt": {"a\n", 0o644}, "link": {"d", fs.ModeSymlink}, "loop": {"loop", fs.ModeSymlink}}
	for _, name := range []string{"../x.txt", "d/../../x.txt", "/x.txt", `..\x.txt`, `C:\x.txt`, ".git/config", "d/.GIT/x.txt", "link/x.txt", "loop/d/x.txt"} {
		for format, write := range formats {
			t.Run(name+"/"+format, func(t *testing.T) {
				wantRefusal(t, base.fs(), candidates.Parse([]byte(write(edit{name, 0, []string{"+a"}}))), candidates.UnsafePath)
			})
		}
	}
	for format, write := range formats {
		t.Run("the link itself/"+format, func(t *testing.T) {
			wantRefusal(t, base.fs(), candidates.Parse([]byte(write(edit{"link", 1, []string{"-d", "+e"}}))), candidates.UnsafePath)
		})
	}
}

func TestCutOffInEveryFormat(t *testing.T) {
	base := treeOf(map[string]string{"d/f.py": "a\nb\nc\n"})
	for format, write := range formats {
		t.Run(format, func(t *testing.T) {
			cut, _, _ := strings.Cut(write(at(1, "-a", "+A"), at(2, "-b", "+long line", " c")), "ng line")
			wantRefusal(t, base.fs(), candidates.Parse([]byte(cut)), candidates.Truncated)
		})
	}
}

func TestEncodingsAreNotMixed(t *testing.T) {
	for _, format := range []string{"aider", "begin"} {
		latin1 := treeOf(map[string]string{"d/f.py": "caf\xe9\nb\n"})
		wantRefusal(t, latin1.fs(), candidates.Parse([]byte(formats[format](at(2, "-b", "+é")))), candidates.Unreadable)
		utf8 := treeOf(map[string]string{"d/f.py": "café\nb\n"})
		wantRefusal(t, utf8.fs(), candidates.Parse([]byte(formats[format](at(2, "-b", "+\xe9")))), candidates.Unreadable)
	}
}

func TestMissShowsNearestLines(t *testing.T) {
	base := treeOf(map[string]string{"d/f.py": "import x\n\ndef warn():\n    if a <= b:\n        alarm()\n"})
	patch := formats["aider"](at(1, "-import x", "+import y"), at(3, " def warn():", "     if a >= b:", "-        alarm()"))
	got := wantRefusal(t, base.fs(), candidates.Parse([]byte(patch)), candidates.NotFound)
	if got.Index != 1 || got.Path != "d/f.py" || !slices.Contains(got.Nearest, candidates.Line{Number: 4, Text: "    if a <= b:"}) {
		t.Errorf("got %v", got)
	}
}

type unreadableFS struct{ fstest.MapFS }

func (unreadableFS) ReadFile(string) ([]byte, error) { return nil, fs.ErrPermission }

func TestUnreadableBaseIsNotTheCandidatesFault(t *testing.T) {
	base := unreadableFS{treeOf(map[string]string{"d/f.py": "a\n"}).fs()}
	if _, err := candidates.Parse([]byte(formats["diff"](at(1, "-a", "+b")))).Apply(base); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want the base's error", err)
	}
}
