package pipeline

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

var misdeeds = []string{
	":", "touch litter", "echo dirty > data.txt", "rm data.txt", "touch build.out", `touch "$TMPDIR/litter"`,
	"echo 'exit 0' > bug.sh", "chmod 000 data.txt", "mkdir -p litter/deep", "git rm -q data.txt",
}

func TestVerdictsDependOnNeitherOrderNorJobsNorSandbox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	request := shellProject(t)
	want := map[string]verdict.Status{}
	for i := range 24 {
		id, state := fmt.Sprint("c", i), []string{"fixed=yes", "fixed=no", "broken=yes"}[random.IntN(3)]
		request.Candidates = append(request.Candidates, slotted(id, state, misdeeds[i%len(misdeeds)]))
		if want[id] = verdict.Passed; state == "broken=yes" {
			want[id] = verdict.Failed
		}
	}
	request.Jobs = 1
	first := mustValidate(t, request)
	for _, c := range first.Candidates {
		if c.Regression != want[c.ID] {
			t.Errorf("%s: regression is %s, want %s (%s)", c.ID, c.Regression, want[c.ID], c.Reason)
		}
	}
	request.Jobs = 8
	if diff := cmp.Diff(mustVote(t, first).Clusters, mustVote(t, mustValidate(t, request)).Clusters, cmp.AllowUnexported(verdict.Cluster{})); diff != "" {
		t.Errorf("the ranking depends on --jobs:\n%s", diff)
	}
	for _, backend := range []sandbox.Backend{sandbox.Auto, sandbox.Worktree} {
		for _, jobs := range []int{1, 3, 7} {
			random.Shuffle(len(request.Candidates), func(i, j int) {
				request.Candidates[i], request.Candidates[j] = request.Candidates[j], request.Candidates[i]
			})
			request.Sandbox, request.Jobs = backend, jobs
			sameJudgements(t, first, mustValidate(t, request))
		}
	}
}

func TestTwoRunsOnOneRepositoryDoNotDisturbEachOther(t *testing.T) {
	request := shellProject(t)
	request.Sandbox = sandbox.Worktree
	var runs errgroup.Group
	for state, want := range map[string]verdict.Status{"fixed=yes": verdict.Passed, "broken=yes": verdict.Failed} {
		own := request
		own.Candidates = nil
		for i, misdeed := range misdeeds {
			own.Candidates = append(own.Candidates, slotted(fmt.Sprint(i), state, misdeed))
		}
		runs.Go(func() error {
			file, err := Validate(t.Context(), own)
			if err != nil {
				return err
			}
			for _, c := range file.Candidates {
				if c.Regression != want {
					return fmt.Errorf("%s with %s: regression is %s", c.ID, state, c.Regression)
				}
			}
			return nil
		})
	}
	if err := runs.Wait(); err != nil {
		t.Fatal(err)
	}
}

func randomPool(random *rand.Rand, states []string) []candidates.Entry {
	var pool []candidates.Entry
	for i := range 2 + random.IntN(9) {
		// A comment gives another test run within the same cluster, and a file that reads its own comment another result.
		lines := []string{states[random.IntN(len(states))], fmt.Sprint("style=", random.IntN(2)), "grep -q '# 3$' lib.sh && broken=yes", fmt.Sprint("# ", random.IntN(4))}
		pool = append(pool, slotted(fmt.Sprint("c", i), lines...))
	}
	return pool
}

func TestUntilDecidedPicksTheFullRunsWinner(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	request := shellProject(t)
	withBug, spared := request.Reproductions, 0
	for round := range 18 {
		request.Candidates = randomPool(random, [][]string{{"fixed=yes", "fixed=no", "broken=yes"}, {"fixed=no", "broken=yes"}, {"broken=yes"}}[round%3])
		request.Reproductions = [][]Reproduction{withBug, nil, {{Command: "sleep 0.05; sh bug.sh"}}}[random.IntN(3)]
		request.UntilDecided, request.NoCanary, request.Jobs = false, true, 4
		want := mustVote(t, mustValidate(t, request))

		request.UntilDecided = true
		early := mustValidate(t, request)
		if got := mustVote(t, early); *got.Winner != *want.Winner || got.Tier != want.Tier {
			t.Fatalf("round %d: winner %s in %s, but the full run has %s in %s", round, *got.Winner, got.Tier, *want.Winner, want.Tier)
		}
		for _, c := range early.Candidates {
			if c.Reason == reasonDecided && c.Regression == verdict.NotEvaluated {
				spared++
			}
		}
	}
	if spared == 0 {
		t.Error("no run was ever spared")
	}
}

// The same property on far more pools than real sandboxes could afford.
func TestStandingsStopExactlyWhenTheLaddersWinnerIsSafe(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		changes := make([]*change, 1+random.IntN(8))
		passes := map[*change]bool{}
		for i := range changes {
			changes[i] = &change{prepared: verdict.Candidate{EquivalenceKey: new(fmt.Sprint(random.IntN(4)))}, members: []int{i}}
			passes[changes[i]] = random.IntN(3) > 0
		}
		for index := len(changes); index < 14; index++ {
			c := changes[random.IntN(len(changes))]
			c.members = append(c.members, index)
		}
		winner := func(known func(*change) bool) *string {
			file := &verdict.File{Run: verdict.Run{Baseline: verdict.BaselineOK}, Candidates: make([]verdict.Candidate, 14)}
			for _, c := range changes {
				for _, index := range c.members {
					v := verdict.Candidate{ID: fmt.Sprint(index), Index: index, Apply: verdict.Apply{Status: verdict.ApplyOK}, EquivalenceKey: c.prepared.EquivalenceKey, Regression: verdict.NotEvaluated}
					if passes[c] && known(c) {
						v.Regression = verdict.Passed
					}
					file.Candidates[index] = v
				}
			}
			return mustVote(t, file).Winner
		}
		s := newStandings(changes, changes, func(v *verdict.Candidate) bool { return v.Regression == verdict.Passed })
		for _, c := range s.order() {
			if c.settled = true; passes[c] {
				c.verdict.Regression = verdict.Passed
			}
			if s.close(c); s.decided() {
				break
			}
		}
		want, got := winner(func(*change) bool { return true }), winner(func(c *change) bool { return c.settled })
		if !cmp.Equal(want, got) || s.decided() != (want != nil) {
			t.Fatalf("stopped with winner %v (decided: %t); the full run has %v", got, s.decided(), want)
		}
	}
}
