package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

func vote(t *testing.T, file *verdict.File, strategy verdict.Strategy) verdict.Ranking {
	t.Helper()
	ranking, err := file.Vote(strategy)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

// entrant describes a candidate: the tokens it adds, the tests it breaks, and "+" or "-" for each reproduction.
type entrant struct {
	adds   string
	breaks int
	repros string
	extra  verdict.Role // the role of a second file that it changes
}

func poolOf(entrants ...entrant) *verdict.File {
	file := &verdict.File{Run: verdict.Run{Baseline: verdict.BaselineOK, ReproValid: entrants[0].repros != ""}}
	for i, e := range entrants {
		c := verdict.Candidate{
			ID: fmt.Sprint(i), Index: i, Apply: verdict.Apply{Status: verdict.ApplyOK}, Regression: verdict.Passed,
			EquivalenceKey: new(e.adds), Tests: &verdict.TestChanges{RegressedCount: e.breaks},
		}
		if e.adds != "" {
			c.Edits = []verdict.FileEdit{{Path: "a.py", Role: verdict.RoleCode, Key: e.adds, Tokens: []verdict.TokenEdit{{Added: strings.Fields(e.adds)}}}}
		}
		if e.extra != "" {
			c.Edits = append(c.Edits, verdict.FileEdit{Path: "other", Role: e.extra, Key: c.ID})
			c.EquivalenceKey = new(e.adds + c.ID)
		}
		if e.breaks > 0 {
			c.Regression = verdict.Failed
		}
		for n, sign := range e.repros {
			status := map[rune]verdict.Status{'+': verdict.Passed, '-': verdict.Failed}[sign]
			if c.Reproductions = append(c.Reproductions, verdict.ReproResult{Name: fmt.Sprint(n), Status: status}); n == 0 || sign == '-' {
				c.Reproduction = &status
			}
		}
		file.Candidates = append(file.Candidates, c)
	}
	return file
}

func TestStrategies(t *testing.T) {
	for name, c := range map[string]struct {
		pool []entrant
		want string // the winner under ladder, agentless, codet and consensus
	}{
		"tests beat a majority":                       {[]entrant{{adds: "a", breaks: 1}, {adds: "a", breaks: 1}, {adds: "b"}}, "2222"},
		"the reproduction beats a majority":           {[]entrant{{adds: "a", repros: "-"}, {adds: "a", repros: "-"}, {adds: "b", repros: "+"}}, "2222"},
		"when all fail, only the ladder counts heads": {[]entrant{{adds: "a", breaks: 5}, {adds: "a", breaks: 5}, {adds: "b", breaks: 1}}, "0222"},
		"a test that nobody passes hides nothing":     {[]entrant{{adds: "a", repros: "--"}, {adds: "a", repros: "--"}, {adds: "b", repros: "+-"}}, "0022"},
		"near-identical fixes support each other":     {[]entrant{{adds: "x y z"}, {adds: "a b c"}, {adds: "a b c d"}, {adds: "a b e"}}, "0001"},
		"scratch files and docs do not split a vote":  {[]entrant{{adds: "x"}, {adds: "a", extra: verdict.RoleScratch}, {adds: "a", extra: verdict.RoleDocs}}, "0001"},
		"docs alone are no fix":                       {[]entrant{{extra: verdict.RoleDocs}, {adds: "a"}}, "0001"},
		// CodeT: 2 tests x sqrt(1) loses to 1 test x sqrt(5).
		"codet weighs tests against group size": {[]entrant{
			{adds: "a", repros: "++-"}, {adds: "b", repros: "--+"}, {adds: "c", repros: "--+"}, {adds: "d", repros: "--+"}, {adds: "e", repros: "--+"}, {adds: "f", repros: "--+"},
		}, "0011"},
	} {
		got := ""
		for _, strategy := range verdict.Strategies() {
			got += *vote(t, poolOf(c.pool...), strategy).Winner
		}
		if got != c.want {
			t.Errorf("%s: the winners are %s, want %s", name, got, c.want)
		}
	}
}

func TestEveryStrategyKeepsItsPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		pool := make([]entrant, 1+random.IntN(10))
		anyPasses, anyFixes := false, false
		for i := range pool {
			pool[i] = entrant{adds: fmt.Sprint(random.IntN(3), random.IntN(3)), breaks: max(0, random.IntN(5)-2), repros: []string{"+", "-"}[random.IntN(2)]}
			anyPasses, anyFixes = anyPasses || pool[i].breaks == 0, anyFixes || pool[i].breaks == 0 && pool[i].repros == "+"
		}
		for _, strategy := range verdict.Strategies() {
			file := poolOf(pool...)
			ranking := vote(t, file, strategy)
			if ranking.Tier.AtLeast(verdict.TierRegression) != anyPasses || ranking.Tier.AtLeast(verdict.TierReproduction) != anyFixes {
				t.Fatalf("%s reached the tier %s on %+v", strategy, ranking.Tier, pool)
			}
			if ranking.Margin < 0 || ranking.Evidence == "" {
				t.Fatalf("%s gave margin %g and evidence %q", strategy, ranking.Margin, ranking.Evidence)
			}
			for i := range file.Candidates { // a name says nothing
				file.Candidates[i].ID = fmt.Sprint("z", 99-i)
			}
			if renamed := vote(t, file, strategy); renamed.Clusters[0].FirstAppearance != ranking.Clusters[0].FirstAppearance {
				t.Fatalf("%s picks by name on %+v", strategy, pool)
			}
		}
	}
}

func TestAnUnverifiedBaselineHasNoWinnerButAnUntestedPick(t *testing.T) {
	file := poolOf(entrant{adds: "a"})
	file.Run.Baseline = verdict.BaselineUnverified
	pick, err := file.Pick(verdict.Consensus)
	if vote(t, file, verdict.Consensus).Winner != nil || err != nil || pick.Tier != verdict.TierUntested {
		t.Errorf("pick %+v, %v", pick, err)
	}
}

func TestARunThatStoppedEarlyServesOnlyTheLadder(t *testing.T) {
	file := poolOf(entrant{adds: "a"})
	file.Run.UntilDecided = true
	if _, err := file.Vote(verdict.Consensus); err == nil {
		t.Error("consensus voted without its evidence")
	}
}
