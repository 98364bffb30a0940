package reach

import (
	"slices"
	"testing"
)

func TestAnOldLineIsNotNewForBeingRepeatedBelow(t *testing.T) {
	const f, g = "def f(x):\n    y = x\n    return y\n\n", "def g(x):\n    y = -x\n    return y\n\n"
	for head, want := range map[string][]int{"": {6, 7, 8, 11}, "import a\n": {1, 7, 8, 9, 12}} {
		got := changedLines([]byte("import b\n"+f+"end = 1\n"), []byte(head+"import b\n"+f+g+"end = 1\nmore = 2\n"), "#")
		if !slices.Equal(got, want) {
			t.Errorf("after %q the new lines are %v, want %v", head, got, want)
		}
	}
}
