package index

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func build(t *testing.T, root string) *Report {
	x := open(t, root)
	defer x.Close()
	return must(x.Build(t.Context(), false))
}

func connectTo(t *testing.T, path string) *sql.DB {
	db := must(sql.Open("sqlite", path))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

func answersRightly(t *testing.T, root string, count int) *Snapshot {
	t.Helper()
	s := scan(t, root)
	check(s.Load(t.Context(), s.Files()))
	for i := range count {
		name := fmt.Sprint("f", i)
		if found := s.DeclaringLike(name); len(found) == 0 || declared(s.File(fmt.Sprintf("d%d/%s.py", i%7, name))) != name {
			t.Errorf("%s is lost", name)
		}
	}
	check(s.Err())
	return s
}

func TestADamagedIndexCostsTimeOnly(t *testing.T) {
	root := manyFiles(t, 30)
	settle()
	path := build(t, root).Path
	equal(t, "modes", []os.FileMode{must(os.Stat(path)).Mode().Perm(), must(os.Stat(filepath.Dir(path))).Mode().Perm()}, []os.FileMode{0o600, 0o700})
	random := rand.New(rand.NewPCG(1, 3))
	damages := []func(){
		func() { check(os.WriteFile(path, []byte("no database"), 0o600)) },
		func() { check(os.Truncate(path, 10_000)) },
		func() { check(os.Truncate(path, 0)) },
		func() { must(connectTo(t, path).Exec("DROP TABLE facts")) },
		func() { must(connectTo(t, path).Exec("UPDATE facts SET data = (SELECT max(data) FROM facts)")) },
		func() { must(connectTo(t, path).Exec("UPDATE summaries SET data = 'x'; UPDATE folders SET data = 7")) },
		func() {
			data := must(os.ReadFile(path))
			for range 200 {
				data[100+random.IntN(len(data)-100)] ^= 0xff
			}
			check(os.WriteFile(path, data, 0o600))
		},
	}
	for i, damage := range damages {
		damage()
		answersRightly(t, root, 30)
		answersRightly(t, root, 30)
		equal(t, fmt.Sprint("parsed after damage ", i), build(t, root).Parsed, 0)
	}
}

func TestALockedOrUnusableIndexCostsTimeOnly(t *testing.T) {
	root := manyFiles(t, 5)
	must(connectTo(t, build(t, root).Path).Exec("BEGIN EXCLUSIVE"))
	blocked := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(blocked, nil, 0o600))
	for cache, want := range map[string]string{os.Getenv("WINNOW_CACHE_DIR"): "stale", blocked: "stale", filepath.Join(root, "cache"): "none"} {
		t.Setenv("WINNOW_CACHE_DIR", cache)
		if s := answersRightly(t, root, 5); !strings.HasSuffix(s.State.Cache, want) || len(s.State.Notes) != 1 || len(s.Files()) != 5 {
			t.Errorf("with %s: %+v", cache, s.State)
		}
	}
}

func TestManyWritersShareOneIndex(t *testing.T) {
	root := manyFiles(t, 40)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() { answersRightly(t, root, 40) })
	}
	writers.Wait()
	equal(t, "parsed", build(t, root).Parsed, 0)
}

func TestOldContentsAreDropped(t *testing.T) {
	const count, rounds = 200, 10
	root := manyFiles(t, 3)
	x := open(t, root)
	for round := range rounds {
		for i := range count {
			write(t, root, fmt.Sprintf("churn/%d.py", i), def(fmt.Sprintf("r%df%d", round, i)))
		}
		must(x.Scan(t.Context()))
	}
	r := build(t, root)
	var rows int
	check(connectTo(t, r.Path).QueryRow("SELECT count(*) FROM facts").Scan(&rows))
	if most := 3 + 2*count + spareSummaries; rows > most || len(x.store().summaries) > most || r.Parsed != 0 {
		t.Errorf("%d rows, %d summaries, %d parsed again", rows, len(x.store().summaries), r.Parsed)
	}
	answersRightly(t, root, 3)
}

func TestBuildAndCheck(t *testing.T) {
	root := testkit.Repo(t, map[string]string{"a.py": def("a"), "d/b.py": def("b") + def("c"), "notes": ""})
	x := open(t, root)
	r := must(x.Check(t.Context()))
	equal(t, "before", fmt.Sprint(r.Unindexed, r.Bytes(), r.Snapshot.State.Cache), "[a.py d/b.py] 0none")
	if _, err := os.Stat(filepath.Dir(r.Path)); err == nil {
		t.Error("a check wrote")
	}
	r = must(x.Build(t.Context(), false))
	equal(t, "built", fmt.Sprint(r.Parsed, r.Languages), "2 map[python:{2 3 0 0}]")
	equal(t, "current", must(x.Check(t.Context())).Current(), true)
	equal(t, "forced", must(x.Build(t.Context(), true)).Parsed, 2)

	testkit.WriteFiles(t, root, map[string]string{"a.py": def("z"), "new.py": ""})
	check(os.RemoveAll(filepath.Join(root, "d")))
	for range 2 {
		r = must(x.Check(t.Context()))
		equal(t, "after", fmt.Sprint(r.Unindexed, r.Changed, r.Deleted), "[new.py] [a.py] [d/b.py]")
	}
	equal(t, "pruned", build(t, root).Deleted, []string{"d/b.py"})
	defer must(lockFolder(filepath.Dir(r.Path))).Close()
	if _, err := x.Build(t.Context(), false); !errors.Is(err, ErrBusy) {
		t.Errorf("a second build: %v", err)
	}
}

func TestWhatStopsCountingLeavesTheStoredIndex(t *testing.T) {
	root := manyFiles(t, 3)
	build(t, root)
	write(t, root, ".gitignore", "d0\nf1.py\n")
	testkit.Git(t, filepath.Join(root, "d2"), "init", "-q")
	equal(t, "pruned", build(t, root).Deleted, []string{"d0/f0.py", "d1/f1.py", "d2/f2.py"})
	equal(t, "current", must(open(t, root).Check(t.Context())).Current(), true)
}

func TestEviction(t *testing.T) {
	now := time.Now()
	for _, c := range []struct{ ours, theirs, want string }{
		{"", "", "own previous day week month"},
		{"400", "1", "own previous day week"},
		{"", "1", "own previous day"},
		{"0", "1", "own previous day week month"},
	} {
		t.Setenv("WINNOW_MAX_CACHE_BYTES", c.ours)
		t.Setenv("AGENTLESS_MCP_MAX_CACHE_BYTES", c.theirs)
		all, left := t.TempDir(), []string{}
		indexes := []struct {
			repo, name string
			hours      time.Duration
		}{{"r", "own", 0}, {"r", "previous", 1}, {"r", "older", 2}, {"d", "day", 23}, {"w", "week", 170}, {"m", "month", 700}}
		path := func(i int) string {
			return filepath.Join(all, shortHash(indexes[i].repo), shortHash(indexes[i].name)+".db")
		}
		for i, index := range indexes {
			write(t, "/", path(i), strings.Repeat("x", 100))
			check(os.Chtimes(path(i), now, now.Add(-index.hours*time.Hour)))
		}
		new(Evicted).evict(path(0), now)
		for i, index := range indexes {
			if _, err := os.Stat(path(i)); err == nil {
				left = append(left, index.name)
			}
		}
		equal(t, fmt.Sprint(c), strings.Join(left, " "), c.want)
	}
}

func TestTheBuildIDIsFound(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only ELF files are searched")
	}
	equal(t, "hashes", len(strings.Split(buildID(must(os.Executable())), "/")), 4)
}
