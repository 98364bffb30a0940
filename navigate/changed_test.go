package navigate_test

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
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

func TestAffectedTestsDoubtsEachFileThatNoTestReaches(t *testing.T) {
	repo, dir := open(t, "-- lib.py --\ndef f(): pass\n-- bin/tool.py --\ndef run(): pass\n-- test_it.py --\nfrom lib import f\ndef test_f(): f()\n")
	testkit.WriteFiles(t, dir, map[string]string{"lib.py": "def f(): return 1\n", "bin/tool.py": "def run(): return 1\n", "new.py": "def g(): pass\n"})
	got := must(repo.AffectedTests(t.Context(), navigate.AffectedTestsRequest{Change: navigate.Change{Since: "HEAD"}}))(t)
	if got.Total != 1 || got.Complete || len(got.Doubts) != 1 || got.Doubts[0].Path != "bin/tool.py" {
		t.Error(got.Text())
	}
	if _, err := repo.Importers(t.Context(), navigate.ImportersRequest{Target: "bin"}); err == nil || err.Error() != "bin is a folder, not a file" {
		t.Errorf("a folder gives %v", err)
	}
}
