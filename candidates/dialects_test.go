package candidates_test

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"

	"github.com/patchwinnow/winnow/candidates"
)

func TestDraftsAreLeftOutInEveryFormat(t *testing.T) {
	base, want := treeOf(map[string]string{"d/f.py": "a\nb\n"}), treeOf(map[string]string{"d/f.py": "a\nc\n"})
	for _, layout := range []string{
		"<think>\n%sNo.\n</think>\n%s", "Hm.\n%sNo.</think>\n\n%s", " <Thinking>Hm.\n%s</Thinking>%s", "[THINK]\n%s[/THINK]%s",
		"◁think▷\n%s◁/think▷%s", "<reasoning>\n%s</reasoning>\n<answer>\n%s</answer>", "<think></think><think>\n%s</think>\n%s",
		"<|channel|>analysis<|message|>\n%s<|end|><|start|>assistant<|channel|>final<|message|>%s<|return|>",
	} {
		for drafted, draft := range formats {
			for format, write := range formats {
				t.Run(drafted+"/"+format, func(t *testing.T) {
					change := wantTree(t, base, fmt.Sprintf(layout, draft(at(1, "-a", "+x")), write(at(2, "-b", "+c"))), want)
					if len(change.Repairs) == 0 || change.Repairs[0].Kind != "reasoning" {
						t.Errorf("repairs %v", change.Repairs)
					}
				})
			}
		}
	}
}

func TestAnswerTagsMayTouchThePatch(t *testing.T) {
	for _, before := range []string{"", "Here it is.\n", "<think>Hm.</think>"} {
		for _, write := range formats {
			patch := before + "<answer>" + strings.TrimSpace(write(at(2, "-b", "+c"))) + "</answer>"
			wantTree(t, treeOf(map[string]string{"d/f.py": "a\nb\n"}), patch, treeOf(map[string]string{"d/f.py": "a\nc\n"}))
		}
	}
}

func TestAnyTextSurvivesAsContent(t *testing.T) {
	pieces := []string{"<think>", "</think>", "[THINK]", "<|end|>", "<answer>", "</answer>", "No.", " ", "x", `"edits":`, "<write_to_file>"}
	property := func(picks [][]uint8) bool {
		lines, text := []string{" a"}, "a\n"
		for _, pick := range picks {
			var line strings.Builder
			for _, n := range pick[:len(pick)%3] {
				line.WriteString(pieces[int(n)%len(pieces)])
			}
			lines, text = append(lines, "+"+line.String()), text+line.String()+"\n"
		}
		for _, write := range formats {
			patch := write(at(1, append(lines, "+z")...))
			for _, before := range []string{"", "<think>\nHm.\n</think>\n"} {
				wantTree(t, treeOf(map[string]string{"d/f.py": "a\n"}), before+patch, treeOf(map[string]string{"d/f.py": text + "z\n"}))
			}
		}
		return !t.Failed()
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestAbsolutePathsInEveryFormat(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := dir + "/repo"
	if err := os.Mkdir(root, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(root, dir+"/link"); err != nil {
		t.Fatal(err)
	}
	base := treeOf(map[string]string{"d/f.py": "a\n"})
	for format, write := range formats {
		parse := func(name string, lines ...string) *candidates.Candidate {
			return candidates.Parse([]byte(write(edit{name, 1, lines}))).Rooted(root)
		}
		for _, folder := range []string{root, dir + "/link", root + "/.", "file://" + root, root[1:]} {
			for name, lines := range map[string][]string{"d/f.py": {"-a", "+b"}, "d/new.py": {"+b"}} {
				change, err := parse(folder+"/"+name, lines...).Apply(base.fs())
				if err != nil || len(change.Files) != 1 || change.Files[0].Path != name || change.Repairs[0].Kind != "path" {
					t.Errorf("%s in %s, as %s: %+v, %v", name, folder, format, change, err)
				}
			}
		}
		for _, folder := range []string{dir, root + "2", root + "/..", root + "/.git"} {
			wantRefusal(t, base.fs(), parse(folder+"/d/f.py", "-a", "+b"), candidates.UnsafePath)
		}
	}
}
