package syntax

import "testing"

func TestKeptTextsShareATreeUntilReleased(t *testing.T) {
	parse := func(path, src string) *Tree {
		tree, err := Parse(LanguageOf(path), []byte(src))
		if err != nil {
			t.Fatal(err)
		}
		return tree
	}
	release := Keep([]byte("kept = 1\n"))
	first := parse("a.py", "kept = 1\n")
	if parse("b.py", "kept = 1\n") != first || parse("a.py", "kept = 2\n") == first || parse("a.js", "kept = 1\n") == first {
		t.Error("a tree is shared by exactly the parses of one text in one language")
	}
	if release(); parse("a.py", "kept = 1\n") == first {
		t.Error("the tree outlived its release")
	}
}
