package navigate_test

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

func TestPRImpactKeepsTheRiskiestFiles(t *testing.T) {
	repo, dir := open(t, "-- a.py --\ndef lone(): pass\n-- b.py --\ndef used(): pass\n-- c.py --\nfrom b import used\ndef user(): used()\n")
	testkit.WriteFiles(t, dir, map[string]string{"a.py": "def lone(): return 1\n", "b.py": "def used(): return 1\n"})
	got := must(repo.PRImpact(t.Context(), navigate.PRImpactRequest{Change: navigate.Change{Since: "HEAD"}, MaxFiles: 1}))(t)
	if len(got.Files) != 1 || got.Files[0].Path != "b.py" || got.Omitted != 1 || got.ChangedSymbols != 2 {
		t.Error(got.Text())
	}
}
