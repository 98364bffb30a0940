package pipeline

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

// shellProject is a subject that costs milliseconds to test. Its check also fails on any litter from an earlier run.
func shellProject(t *testing.T) Request {
	t.Helper()
	repo := testkit.Repo(t, map[string]string{
		".gitignore": "*.out\n",
		"data.txt":   "clean\n",
		"lib.sh":     "# slot\n",
		"check.sh": `test "$(cat data.txt)" = clean && test ! -e litter && test ! -e build.out && test ! -e "$TMPDIR/litter" || exit 9
broken=no
. ./lib.sh
test $broken = no
`,
		"bug.sh": "fixed=no\n. ./lib.sh\ntest $fixed = yes\n",
	})
	return Request{
		Repo: repo, TestCommand: "sh check.sh", Reproductions: []Reproduction{{Command: "sh bug.sh"}},
		Options: Options{CacheDir: t.TempDir()},
	}
}

// slotted is a candidate that makes lib.sh the given lines.
func slotted(id string, lines ...string) candidates.Entry {
	return candidates.NewEntry(id, fmt.Sprintf("lib.sh\n<<<<<<< SEARCH\n# slot\n=======\n%s\n>>>>>>> REPLACE\n", strings.Join(lines, "\n")))
}

func mustValidate(t *testing.T, request Request) *verdict.File {
	t.Helper()
	file, err := Validate(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func mustVote(t *testing.T, file *verdict.File) verdict.Ranking {
	t.Helper()
	ranking, err := file.Vote(verdict.Ladder)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

// judgements are a file's verdicts by id, without what depends on timing or position.
func judgements(file *verdict.File) map[string]string {
	all := map[string]string{}
	for _, c := range file.Candidates {
		c.Index, c.Duration, c.ExecutedAs, c.Tails = 0, 0, "", nil
		line, _ := json.Marshal(c)
		all[c.ID] = string(line)
	}
	return all
}

func sameJudgements(t *testing.T, want, got *verdict.File) {
	t.Helper()
	if diff := cmp.Diff(judgements(want), judgements(got)); diff != "" {
		t.Fatalf("the verdicts differ (-want +got):\n%s", diff)
	}
}

func countLines(t *testing.T, path string) int {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Count(string(data), "\n")
}
