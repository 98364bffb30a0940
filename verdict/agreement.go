package verdict

import (
	"maps"
	"math"
	"slices"
)

// agreement measures how much of a candidate's change the others also made.
type agreement struct {
	changes []change
	byKey   map[string]int
	holders map[string][]int // feature to the changes that have it
}

// change is the features of one distinct change, and how many candidates made it.
type change struct {
	features []string
	votes    int
}

func newAgreement(voters []*Candidate) *agreement {
	a := &agreement{byKey: map[string]int{}, holders: map[string][]int{}}
	for _, cluster := range clusterBy(voters, (*Candidate).codeKey) {
		n := len(a.changes)
		a.byKey[cluster.Key] = n
		a.changes = append(a.changes, change{features: cluster.members[0].features(), votes: cluster.Size})
		for _, feature := range a.changes[n].features {
			if len(a.holders[feature]) < comparedChanges {
				a.holders[feature] = append(a.holders[feature], n)
			}
		}
	}
	return a
}

// comparedChanges bounds the holders kept for one feature, so that a huge pool does not cost its square.
const comparedChanges = 500

// features are the tokens that a candidate's code removes and adds, each tied to its file.
func (c *Candidate) features() []string {
	set := map[string]bool{}
	for _, file := range c.codeEdits() {
		set[file.Path] = true
		for _, edit := range file.Tokens {
			for _, token := range edit.Removed {
				set[file.Path+"\x00-"+token] = true
			}
			for _, token := range edit.Added {
				set[file.Path+"\x00+"+token] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// support counts one for each candidate that made c's change, c included, and for every other candidate the cosine of
// their features. The share in common would punish a fix more for doing all that a partial one does, and then some.
func (a *agreement) support(c *Candidate) float64 {
	own := a.byKey[c.codeKey()]
	shared := map[int]int{}
	for _, feature := range a.changes[own].features {
		for _, holder := range a.holders[feature] {
			shared[holder]++
		}
	}
	delete(shared, own)
	total := float64(a.changes[own].votes)
	for _, other := range slices.Sorted(maps.Keys(shared)) {
		sizes := float64(len(a.changes[own].features)) * float64(len(a.changes[other].features))
		total += float64(a.changes[other].votes*shared[other]) / math.Sqrt(sizes)
	}
	return total
}
