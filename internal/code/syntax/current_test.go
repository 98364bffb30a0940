package syntax

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestCurrentSyntaxIsReadAndABreakBesideItIsNot(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/current.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		for example := range strings.SplitSeq(strings.TrimSpace(string(file.Data)), "\n\n") {
			for _, src := range []string{example + "\n", strings.ReplaceAll(example+"\n", "\n", "\r\n")} {
				tree, err := ParseCurrent(LanguageOf(file.Name), []byte(src))
				if err != nil || tree.Root().HasError() || string(tree.Source()) != src {
					t.Errorf("%s: %q is not read as it stands (%v)", file.Name, src, err)
				}
			}
			if found, _ := Errors(file.Name, []byte(example+"\nf(]\n")); len(found) == 0 {
				t.Errorf("%s: a break after %q is missed", file.Name, example)
			}
		}
	}
}

func TestANewerKeywordStillTellsFilesApart(t *testing.T) {
	a, b := Normalize("a.ts", []byte("interface A<in T> {}\n")), Normalize("a.ts", []byte("interface A<out T> {}\n"))
	if a.Digest == b.Digest {
		t.Error("in and out are taken for the same")
	}
}
