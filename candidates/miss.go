package candidates

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// explainedMisses bounds the refusals per file that get the costly search for near lines.
	explainedMisses = 10
	nearestLines    = 7
	longestShown    = 200
)

func (s *sheet) ambiguity(spots []splice) *fault {
	numbers := make([]int, len(spots))
	for i, spot := range spots {
		numbers[i] = s.number(spot.at)
	}
	slices.Sort(numbers)
	var shown []string
	for _, number := range numbers[:min(len(numbers), 5)] {
		shown = append(shown, strconv.Itoa(number))
	}
	count := strconv.Itoa(len(spots))
	if len(spots) > len(shown) {
		shown = append(shown, "...")
	}
	if len(spots) == mostSpots {
		count += " or more"
	}
	failure := faultf(Ambiguous, "the text fits in %s places (lines %s)", count, strings.Join(shown, ", "))
	failure.matches = len(spots)
	return failure
}

// explainMiss says why h fits nowhere.
func (s *sheet) explainMiss(h hunk) *fault {
	after := h.newSide()
	// If the new side is just part of the old one, its presence shows nothing.
	adds := slices.ContainsFunc(h.lines, func(l hunkLine) bool { return l.op == opAdd && !isBlank(l.text) })
	closesGap := len(h.lines) > 2 && h.lines[0].op == opKeep && h.lines[len(h.lines)-1].op == opKeep
	if (adds || closesGap) && len(s.spots(hunk{}, after, anyTrailingSpace)) == 1 {
		return faultf(AlreadyApplied, "the old text is gone and the new text is already in the file")
	}
	failure := faultf(NotFound, "the text to replace is not in the file")
	if s.misses++; s.misses > explainedMisses {
		return failure
	}
	old := h.oldSide()
	start, ok := s.likeliestStart(old)
	if !ok {
		return failure
	}
	differs := 0
	for differs < len(old)-1 && s.holds(start+differs, old[differs]) {
		differs++
	}
	failure.reason += fmt.Sprintf(" (its line %d is %q)", differs+1, clip(old[differs]))
	first := max(1, start+max(0, differs-nearestLines/2))
	for number := first; number < min(first+nearestLines, start+len(old), s.number(&s.edge)); number++ {
		failure.nearest = append(failure.nearest, Line{Number: number, Text: clip(s.lineAt(number).text)})
	}
	return failure
}

func (s *sheet) holds(number int, text string) bool {
	line := s.lineAt(number)
	return line != nil && line != &s.edge && line.text == text
}

func clip(text string) string {
	if len(text) > longestShown {
		text = text[:longestShown] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// likeliestStart is the alignment that shares the most text with old. It only ever feeds a message.
func (s *sheet) likeliestStart(old []string) (int, bool) {
	const tooCommon = 100
	votes := map[int]int{}
	best, longest := 0, 0
	for i, text := range old {
		if len(indexKey(text)) > len(indexKey(old[longest])) {
			longest = i
		}
		lines := s.linesLike(text)
		if isBlank(text) || len(lines) > tooCommon {
			continue
		}
		for _, line := range lines {
			if line.removed {
				continue
			}
			start := s.number(line) - i
			if votes[start] += len(indexKey(text)); votes[start] > votes[best] {
				best = start
			}
		}
	}
	if len(votes) > 0 {
		return best, true
	}
	wanted, highest := letterPairs(old[longest]), -1.0
	for line := range s.all() {
		pairs, shared := letterPairs(line.text), 0
		for pair := range pairs {
			if wanted[pair] {
				shared++
			}
		}
		if score := float64(shared) / float64(1+len(pairs)+len(wanted)); score > highest {
			best, highest = s.number(line)-longest, score
		}
	}
	return best, highest >= 0
}

func letterPairs(text string) map[string]bool {
	text = clip(indexKey(text))
	pairs := map[string]bool{}
	for i := 0; i+2 <= len(text); i++ {
		pairs[text[i:i+2]] = true
	}
	return pairs
}
