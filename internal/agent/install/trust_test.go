package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func TestAnInstallThatLeftOnlyAReceiptHoldsForThatRepository(t *testing.T) {
	t.Setenv("WINNOW_STATE_DIR", filepath.Join(t.TempDir(), "state"))
	root := testkit.Repo(t, map[string]string{settingsFile: `{"command": "winnow gate --agent claude_code"}`})
	linked := filepath.Join(t.TempDir(), "linked")
	testkit.Git(t, root, "worktree", "add", "-q", linked)
	receipt, err := receiptPath(filepath.Join(root, settingsFile))
	if err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, "/", map[string]string{receipt: contents("../../../fixtures/gates/v1", "receipt.json")})
	for age, want := range map[time.Duration]bool{-time.Second: true, time.Hour: false} {
		if err := os.Chtimes(receipt, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		for _, dir := range []string{root, linked} {
			if repo, err := git.Open(t.Context(), dir); err != nil || Trusted(t.Context(), repo) != want {
				t.Errorf("%s, with a receipt that is %v old: want %v (%v)", dir, age, want, err)
			}
		}
	}
}
