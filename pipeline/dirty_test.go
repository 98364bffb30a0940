package pipeline

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func TestABatchCountsEachCheckoutOnce(t *testing.T) {
	t.Parallel()
	first, second := testkit.Repo(t, map[string]string{"a": "1"}), testkit.Repo(t, map[string]string{"a": "1"})
	expect := func(counts *dirtyCounts, root string, want int) {
		t.Helper()
		repo, err := git.Open(t.Context(), root)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := counts.of(t.Context(), repo); got != want || err != nil {
			t.Errorf("got %d and %v, want %d", got, err, want)
		}
	}
	shared := &dirtyCounts{}
	testkit.WriteFiles(t, first, map[string]string{"b": "1"})
	expect(shared, first, 1)
	expect(shared, second, 0)
	testkit.WriteFiles(t, first, map[string]string{"c": "1"})
	expect(shared, first, 1)
	expect(nil, first, 2)
}
