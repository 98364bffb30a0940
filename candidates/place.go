package candidates

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// placement is what a format says about where a hunk goes, beyond its text.
type placement struct {
	line    int      // where a diff's header puts the first old line; 0 if it does not say
	drift   int      // how far the previous hunk was from its stated line
	after   int      // the last line of the previous hunk
	anchors []string // lines above the hunk, outermost first
	heading string   // the text after a diff's second @@
	atEnd   bool

	hint             int  // the base's line that a block says it starts at. It only chooses among matches
	hintMayBeCurrent bool // or the line after the edits so far

	below []int // the lines that anchors turned out to be
}

// leniency is how far a line of a hunk may differ from the file's.
type leniency int

const (
	exact leniency = iota
	anyTrailingSpace
	anyIndentation
)

// place finds the one spot where h fits. The strictest reading that matches
// anywhere decides, and several equally good spots are a refusal.
func (s *sheet) place(h hunk, where placement) (splice, *fault) {
	where.below = s.anchorLines(where)
	if len(h.oldSide()) == 0 {
		return s.placeInsertion(h, where)
	}
	found, failure := s.placeLeniently(h, where)
	if trimmed, dropped := h.withoutBlankEdges(); failure == nil && found.at == nil && len(trimmed.lines) < len(h.lines) && len(trimmed.oldSide()) > 0 {
		if where.line > 0 {
			where.line += dropped
		} else if where.hint > 0 {
			where.hint += dropped
		}
		found, failure = s.placeLeniently(trimmed, where)
		found.note(repairBlankLines, "blank lines around the text were not in the file")
	}
	switch {
	case failure != nil:
		return splice{}, failure
	case found.at == nil && len(where.below) > 0 && len(s.spots(h, h.oldSide(), anyTrailingSpace)) > 0:
		return splice{}, faultf(NotFound, "the text to replace is in the file, but not below the line named after @@")
	case found.at == nil:
		return splice{}, s.explainMiss(h)
	case where.line > 0 && s.number(found.at) != where.line:
		found.note(repairOffset, fmt.Sprintf("placed at line %d, not %d", s.number(found.at), where.line))
	case len(where.anchors) > 0 && len(where.below) == 0:
		found.note(repairAnchor, "the text after @@ is not in the file; the hunk's own lines placed it")
	}
	return found, nil
}

func (s *sheet) placeLeniently(h hunk, where placement) (splice, *fault) {
	old := h.oldSide()
	for level := exact; level <= anyIndentation; level++ {
		if level == anyIndentation && !h.shiftable() {
			break
		}
		spots := s.statedSpot(h, old, where, level)
		if len(spots) == 0 && len(where.below) > 0 {
			spots = s.firstBelowEach(h, old, where.below, level)
		} else if len(spots) == 0 {
			spots = s.narrow(s.spots(h, old, level), where)
		}
		if len(spots) > 1 {
			return splice{}, s.ambiguity(spots)
		}
		if len(spots) == 0 {
			continue
		}
		switch level {
		case anyTrailingSpace:
			spots[0].note(repairTrailingSpace, "matched apart from trailing whitespace")
		case anyIndentation:
			if failure := spots[0].settleIndent(); failure != nil {
				return splice{}, failure
			} else if spots[0].shift == (shift{}) {
				spots[0].note(repairIndentation, "the first line was indented to match the file")
			} else {
				spots[0].note(repairIndentation, "both sides were re-indented to match the file")
			}
		}
		return spots[0], nil
	}
	return splice{}, nil
}

// statedSpot tries the file's end if the hunk claims it, the header's line, and that line moved as far as the previous hunk was.
func (s *sheet) statedSpot(h hunk, old []string, where placement, level leniency) []splice {
	var numbers []int
	if where.atEnd {
		numbers = append(numbers, s.number(&s.edge)-len(old))
	}
	if where.line > 0 {
		numbers = append(numbers, where.line, where.line+where.drift)
	}
	for _, number := range numbers {
		if spot, ok := s.fit(h, old, s.lineAt(number), level); ok {
			return []splice{spot}
		}
	}
	return nil
}

// mostSpots ends the search for text that fits all over a repetitive file.
const mostSpots = 1000

// spots tries only the places where the hunk's rarest line occurs.
func (s *sheet) spots(h hunk, old []string, level leniency) []splice {
	rarest := 0
	for i := range old {
		if len(s.linesLike(old[i])) < len(s.linesLike(old[rarest])) {
			rarest = i
		}
	}
	var spots []splice
	for _, line := range s.linesLike(old[rarest]) {
		if len(spots) == mostSpots {
			break
		} else if line.removed {
			continue
		}
		for i := 0; i < rarest && line != &s.edge; i++ {
			line = line.prev
		}
		if spot, ok := s.fit(h, old, line, level); ok {
			spots = append(spots, spot)
		}
	}
	return spots
}

func (s *sheet) fit(h hunk, old []string, start *sheetLine, level leniency) (splice, bool) {
	spot := splice{hunk: h, at: start}
	measured := level != anyIndentation
	line := start
	for _, want := range old {
		if line == nil || line == &s.edge {
			return splice{}, false
		}
		if !measured && !isBlank(want) {
			measured = true
			have, stated := indentOf(line.text), indentOf(want)
			if lost, ok := strings.CutSuffix(have, stated); ok {
				spot.shift.lost = lost
			} else {
				spot.shift.gained = strings.TrimSuffix(stated, have)
			}
		}
		have := line.text
		want, ok := spot.shift.apply(want)
		if level != exact {
			have, want = strings.TrimRight(have, " \t\r"), strings.TrimRight(want, " \t\r")
		}
		if !ok || have != want {
			return splice{}, false
		}
		line = line.next
	}
	return spot, spot.shift.suits(h)
}

// narrow chooses among several spots by a block's hint, by the previous hunk and by git's heading.
func (s *sheet) narrow(spots []splice, where placement) []splice {
	prefer := func(keep func(splice) bool) {
		if len(spots) < 2 || len(spots) == mostSpots {
			return
		}
		if kept := slices.DeleteFunc(slices.Clone(spots), func(p splice) bool { return !keep(p) }); len(kept) > 0 {
			spots = kept
		}
	}
	prefer(func(p splice) bool {
		return where.hint > 0 && (p.at.origin == where.hint || where.hintMayBeCurrent && s.number(p.at) == where.hint)
	})
	prefer(func(p splice) bool { return s.number(p.at) > where.after })
	prefer(func(p splice) bool { return strings.HasPrefix(s.headingAbove(p.at), where.heading) })
	return spots
}

// firstBelowEach finds the first spot at or below each of the lines, which are in order.
func (s *sheet) firstBelowEach(h hunk, old []string, anchors []int, level leniency) []splice {
	var spots []splice
	number := 0
	for _, anchor := range anchors {
		if anchor <= number {
			continue
		}
		for number = anchor; s.lineAt(number) != nil; number++ {
			if spot, ok := s.fit(h, old, s.lineAt(number), level); ok {
				spots = append(spots, spot)
				break
			}
		}
	}
	return spots
}

// anchorLines finds the innermost anchor: every match of the first, then the next match of each that follows.
func (s *sheet) anchorLines(where placement) []int {
	var found []int
	for depth, anchor := range where.anchors {
		numbers := s.numbersOf(anchor)
		if depth == 0 {
			later, _ := slices.BinarySearch(numbers, where.after+1)
			if found = numbers[later:]; len(found) == 0 {
				found = numbers
			}
			continue
		}
		var inner []int
		for _, outer := range found {
			if i, _ := slices.BinarySearch(numbers, outer+1); i < len(numbers) {
				inner = append(inner, numbers[i])
			}
		}
		found = slices.Compact(inner)
	}
	return found
}

// numbersOf finds the lines equal to an anchor, or else those that continue it: "class A" finds "class A(B):".
func (s *sheet) numbersOf(anchor string) []int {
	var numbers []int
	for _, line := range s.linesLike(anchor) {
		if !line.removed {
			numbers = append(numbers, s.number(line))
		}
	}
	if anchor = strings.TrimRight(anchor, "():{ "); len(numbers) > 0 || anchor == "" {
		return slices.Sorted(slices.Values(numbers))
	}
	for line := range s.all() {
		if rest, ok := strings.CutPrefix(line.text[len(indentOf(line.text)):], anchor); ok && (rest == "" || !isWordCharacter(rune(rest[0]))) {
			numbers = append(numbers, s.number(line))
		}
	}
	return numbers
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// headingAbove follows git's default rule for the text after @@, within a bounded distance.
func (s *sheet) headingAbove(line *sheetLine) string {
	const farthest = 2000
	for range farthest {
		if line = line.prev; line == &s.edge {
			break
		}
		if line.text != "" && (line.text[0] == '_' || line.text[0] == '$' || unicode.IsLetter(rune(line.text[0]))) {
			return line.text
		}
	}
	return ""
}

// placeInsertion places a hunk that has no old lines to match.
func (s *sheet) placeInsertion(h hunk, where placement) (splice, *fault) {
	switch {
	case s.isEmpty() || where.atEnd:
		return splice{hunk: h, at: &s.edge}, nil
	case where.line > 0:
		if at := s.lineAt(where.line + where.drift); at != nil {
			return splice{hunk: h, at: at}, nil
		}
		return splice{}, faultf(NotFound, "the hunk adds lines after line %d, but the file has %d", where.line-1, s.number(&s.edge)-1)
	case len(where.anchors) == 0:
		return splice{}, faultf(NoAnchor, "the hunk has neither a line number nor lines to match")
	case len(where.below) == 0:
		return splice{}, faultf(NotFound, "the line %q after @@ is not in the file", clip(where.anchors[len(where.anchors)-1]))
	}
	var spots []splice
	for _, number := range where.below {
		spots = append(spots, splice{hunk: h, at: s.lineAt(number + 1)})
	}
	if len(spots) > 1 {
		return splice{}, s.ambiguity(spots)
	}
	return spots[0], nil
}
