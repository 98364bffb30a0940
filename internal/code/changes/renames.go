package changes

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
)

// commonLine is the number of deleted files beyond which a line says nothing about where a new file came from.
const commonLine = 50

// Renames maps each new file that takes a deleted one's place to that file's path.
// As for git, it does when they share at least half of the larger one.
func Renames(change *candidates.Change) map[string]string {
	var deleted, added []candidates.File
	for _, f := range change.Files {
		if f.New == nil {
			deleted = append(deleted, f)
		} else if f.Old == nil {
			added = append(added, f)
		}
	}
	if len(deleted) == 0 || len(added) == 0 {
		return nil
	}
	matches := likelyRenames(deleted, added)
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from))
	})
	renames, taken := map[string]string{}, map[string]bool{}
	for _, m := range matches {
		if renames[m.to] == "" && !taken[m.from] {
			renames[m.to], taken[m.from] = m.from, true
		}
	}
	return renames
}

type match struct {
	from, to string
	score    float64
}

func likelyRenames(deleted, added []candidates.File) []match {
	holders, named, lines := map[string][]int{}, map[string][]int{}, make([]lineSet, len(deleted))
	for i, f := range deleted {
		lines[i], named[path.Base(f.Path)] = linesOf(f.Old.Content), append(named[path.Base(f.Path)], i)
		for line := range lines[i].bytes {
			holders[line] = append(holders[line], i)
		}
	}
	var matches []match
	for _, f := range added {
		own, votes := linesOf(f.New.Content), map[int]int{}
		for line, size := range own.bytes {
			for _, i := range holders[line][:min(len(holders[line]), commonLine)] {
				votes[i] += min(size, lines[i].bytes[line])
			}
		}
		if namesakes := named[path.Base(f.Path)]; own.total == 0 && len(namesakes) <= commonLine {
			for _, i := range namesakes {
				votes[i] = 0
			}
		}
		for i, shared := range votes {
			if larger := max(own.total, lines[i].total); 2*shared >= larger {
				score := float64(shared+1) / float64(larger+1)
				if path.Base(f.Path) == path.Base(deleted[i].Path) {
					score += 0.1
				}
				matches = append(matches, match{deleted[i].Path, f.Path, score})
			}
		}
	}
	return matches
}

// lineSet is how many of a text's bytes each distinct line accounts for, space at its ends aside.
type lineSet struct {
	bytes map[string]int
	total int
}

func linesOf(text []byte) lineSet {
	set := lineSet{bytes: map[string]int{}}
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			set.bytes[string(line)] += len(line)
			set.total += len(line)
		}
	}
	return set
}
