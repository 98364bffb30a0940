package reach

import (
	"slices"
	"testing"
)

func TestAnOldLineIsNotNewForBeingRepeatedBelow(t *testing.T) {
	const f, g, h = "def f(x):\n    y = x\n    return y\n\n", "def g(x):\n    y = -x\n    return y\n\n", "def h(x):\n    return 0\n\n"
	for now, want := range map[string][]int{
		"import b\n" + f + g + "end = 1\n":                         {6, 7, 8},
		"import a\nimport b\n" + f + g + "end = 1\nmore = 2\n":     {1, 7, 8, 9, 12},
		"import a\nimport b\n" + f + g + h + "end = 1\nmore = 2\n": {1, 7, 8, 9, 11, 12, 15},
	} {
		if got := changedLines([]byte("import b\n"+f+"end = 1\n"), []byte(now), "#"); !slices.Equal(got, want) {
			t.Errorf("the new lines are %v, want %v, in\n%s", got, want, now)
		}
	}
}
