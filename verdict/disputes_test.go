package verdict_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

// breaking is a pool in which every entrant that breaks a test breaks the one named "old".
func breaking(entrants ...entrant) *verdict.File {
	file := poolOf(entrants...)
	for i := range file.Candidates {
		c := &file.Candidates[i]
		if c.ExecutionGroup = c.ID; c.Regression == verdict.Failed {
			c.Tests.Regressed = []verdict.Regressed{{Test: "old"}}
		}
	}
	return file
}

// withTests gives an author one reproducing test, which all but some candidates pass.
func withTests(file *verdict.File, author, test string, failedBy ...string) *verdict.File {
	set := verdict.RivalTests{Authors: []string{author}, Tests: []string{test}, Reproducing: []string{test}}
	if test == "old" {
		set.Replaces = set.Tests
	}
	for _, c := range file.Candidates {
		result := verdict.RivalResult{ExecutionGroup: c.ID}
		if slices.Contains(failedBy, c.ID) {
			result.Failed = set.Tests
		}
		set.Results = append(set.Results, result)
	}
	file.Run.RivalTests = append(file.Run.RivalTests, set)
	return file
}

func TestWhichOldTestsAreNoVeto(t *testing.T) {
	breaker := func(adds, repros string) entrant { return entrant{adds: adds, repros: repros, breaks: 1} }
	keeper := func(repros string) entrant { return entrant{adds: "k", repros: repros} }
	for name, c := range map[string]struct {
		file         *verdict.File
		winner       string
		noVeto, good bool
	}{
		"all who fix break it":                 {breaking(keeper("-"), breaker("a", "+"), breaker("b", "+")), "1", true, true},
		"one fix alone is no pattern":          {breaking(keeper("-"), breaker("a", "+")), "0", false, false},
		"a fix that keeps it":                  {breaking(breaker("a", "+"), breaker("a", "+"), keeper("+")), "2", false, true},
		"its keepers fix nothing":              {breaking(keeper("-"), breaker("a", "-"), breaker("a", "-")), "1", true, false},
		"breaking alike, with no reproduction": {breaking(breaker("a", ""), breaker("a", ""), keeper("")), "2", false, true},
		"two rewrite it alike": {
			withTests(withTests(breaking(keeper("+"), breaker("a", "+"), breaker("b", "+")), "1", "old", "0"), "2", "old", "0"), "1", true, true,
		},
		"one rewrites it, and a keeper fixes as much": {
			withTests(breaking(breaker("a", "+"), breaker("b", "+"), keeper("+")), "0", "old", "2"), "2", false, true,
		},
		"of equal fixes, the one that updates it": {withTests(breaking(keeper(""), breaker("a", ""), breaker("a", "")), "2", "old", "0"), "2", true, true},
		"two rewrite it and miss the user's bug": {
			withTests(withTests(breaking(breaker("a", "-"), breaker("a", "-"), keeper("+")), "0", "old", "2"), "1", "old", "2"), "2", false, true,
		},
	} {
		r := vote(t, c.file, verdict.Consensus)
		noVeto := slices.ContainsFunc(r.Disputed, func(d verdict.Dispute) bool { return d.Test == "old" && !d.Upheld })
		if *r.Winner != c.winner || noVeto != c.noVeto || r.Good != c.good {
			t.Errorf("%s: the ranking is %+v", name, r)
		}
	}
}

func TestARewriteUnderANewIDIsStillARewrite(t *testing.T) {
	for _, c := range []struct{ old, now, winner string }{
		{"t.py::test_size[1-1 Byte]", "t.py::test_size[1-1 Bytes]", "1"},
		{"t.py::test_size[one, as it is written]", "t.py::test_size[1]", "1"},
		{"t.js::size > says 1 Byte", "t.js::size > says 1 Bytes", "1"},
		{"t.T.test_one_byte", "t.T.test_one_bytes", "1"},
		{"t.py::test_size[1]", "t.py::test_size_of_none[1]", "0"},
		{"t.T.test_one_byte", "t.T.test_rollover", "0"},
	} {
		file := withTests(breaking(entrant{adds: "a", repros: "+", breaks: 1}, entrant{adds: "k", repros: "+"}), "0", c.now, "1")
		file.Candidates[0].Tests.Regressed[0].Test, file.Run.RivalTests[0].Replaces = c.old, []string{c.old}
		if r := vote(t, file, verdict.Consensus); *r.Winner != c.winner {
			t.Errorf("with %s in place of %s, %s wins", c.now, c.old, *r.Winner)
		}
	}
}

func TestTheReasonNamesTheTestThatDecided(t *testing.T) {
	file := withTests(breaking(entrant{adds: "a"}, entrant{adds: "a"}, entrant{adds: "b"}), "2", "test_edge", "0", "1")
	if r := vote(t, file, verdict.Consensus); *r.Winner != "2" || !strings.Contains(r.Evidence, "passes test_edge (tests of 2), which 0 fails") ||
		r.Outranked["1"] != "it fails test_edge (tests of 2)" {
		t.Errorf("the ranking is %+v", r)
	}
}

func TestARedTestCountsOnlyIfItWasRed(t *testing.T) {
	for test, winner := range map[string]string{"red": "2", "its own doctest": "0"} {
		file := poolOf(entrant{adds: "a"}, entrant{adds: "a"}, entrant{adds: "b"})
		file.Run.BaselineTests = &verdict.Tests{Failed: []string{"red"}}
		file.Candidates[2].Tests.NewlyPassing = []string{test}
		if r := vote(t, file, verdict.Consensus); *r.Winner != winner {
			t.Errorf("with %s newly passing, the ranking is %+v", test, r)
		}
	}
}

func TestARequiredTierPicksTheBestWithinIt(t *testing.T) {
	file := breaking(entrant{adds: "k", repros: "-"}, entrant{adds: "a", repros: "+", breaks: 1}, entrant{adds: "b", repros: "+", breaks: 1})
	for tier, winner := range map[verdict.Tier]string{verdict.TierRegression: "0", verdict.TierApplied: "1", verdict.TierReproduction: "1"} {
		if r, err := file.VoteWithin("", tier); err != nil || *r.Winner != winner {
			t.Errorf("within %s the ranking is %+v, %v", tier, r, err)
		}
	}
}
