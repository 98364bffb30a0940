package candidates

import (
	"cmp"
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
	if len(h.oldSide()) == 0 {
		return s.placeInsertion(h, where)
	}
	found, failure := s.placeLeniently(h, where)
	if trimmed, dropped := h.withoutBlankEdges(); failure == nil && found.at == nil && len(trimmed.lines) < len(h.lines) && len(trimmed.oldSide()) > 0 {
		if where.line > 0 {
			where.line += dropped
		}
		found, failure = s.placeLeniently(trimmed, where)
		found.note(repairBlankLines, "blank lines around the text were not in the file")
	}
	switch {
	case failure != nil:
		return splice{}, failure
	case found.at == nil:
		return splice{}, s.explainMiss(h)
	case where.line > 0 && found.at.number != where.line:
		found.note(repairOffset, fmt.Sprintf("placed at line %d, not %d", found.at.number, where.line))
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
		if len(spots) == 0 {
			spots = s.narrow(s.spots(h, old, level), len(old), where)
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
			spots[0].note(repairIndentation, "both sides were re-indented to match the file")
		}
		return spots[0], nil
	}
	return splice{}, nil
}

// statedSpot is the header's line, or that line moved as far as the previous hunk was.
func (s *sheet) statedSpot(h hunk, old []string, where placement, level leniency) []splice {
	if where.line == 0 {
		return nil
	}
	for _, number := range []int{where.line, where.line + where.drift} {
		if spot, ok := s.fit(h, old, s.lineAt(number), level); ok && (!where.atEnd || spot.end() == len(s.numbered)) {
			return []splice{spot}
		}
	}
	return nil
}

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
		if line.removed {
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
	return spot, !slices.ContainsFunc(h.lines, func(l hunkLine) bool { _, ok := spot.shift.apply(l.text); return !ok })
}

// narrow uses the placement to choose among several spots.
func (s *sheet) narrow(spots []splice, length int, where placement) []splice {
	if len(spots) == 0 || len(spots) == 1 && len(where.anchors) == 0 {
		return spots
	}
	s.renumber()
	slices.SortFunc(spots, func(a, b splice) int { return cmp.Compare(a.at.number, b.at.number) })
	prefer := func(keep func(splice) bool) {
		if kept := slices.DeleteFunc(slices.Clone(spots), func(p splice) bool { return !keep(p) }); len(kept) > 0 {
			spots = kept
		}
	}
	if where.atEnd {
		prefer(func(p splice) bool { return p.at.number+length == s.edge.number })
	}
	if len(where.anchors) > 0 {
		if anchors := s.anchorLines(where); len(anchors) > 0 {
			return firstBelowEach(spots, anchors)
		}
		spots[0].note(repairAnchor, "the text after @@ is not in the file; the hunk's own lines placed it")
	}
	prefer(func(p splice) bool { return p.at.number > where.after })
	if where.heading != "" {
		prefer(func(p splice) bool { return strings.HasPrefix(s.headingAbove(p.at), where.heading) })
	}
	return spots
}

func firstBelowEach(spots []splice, anchors []int) []splice {
	var chosen []splice
	for _, anchor := range anchors {
		i, _ := slices.BinarySearchFunc(spots, anchor, func(p splice, number int) int { return cmp.Compare(p.at.number, number) })
		if i < len(spots) && (len(chosen) == 0 || chosen[len(chosen)-1].at != spots[i].at) {
			chosen = append(chosen, spots[i])
		}
	}
	return chosen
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
	s.renumber()
	var numbers []int
	for _, line := range s.linesLike(anchor) {
		numbers = append(numbers, line.number)
	}
	if len(numbers) > 0 {
		return numbers
	}
	anchor = strings.TrimRight(anchor, "():{ ")
	for line := range s.all() {
		rest, ok := strings.CutPrefix(indexKey(line.text), anchor)
		if ok && anchor != "" && (rest == "" || !isWordCharacter(rune(rest[0]))) {
			numbers = append(numbers, line.number)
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
	s.renumber()
	switch {
	case len(s.numbered) == 0 || where.atEnd && len(where.anchors) == 0:
		return splice{hunk: h, at: &s.edge}, nil
	case where.line > 0:
		if at := s.lineAt(where.line + where.drift); at != nil {
			return splice{hunk: h, at: at}, nil
		}
		return splice{}, faultf(NotFound, "the hunk adds lines after line %d, but the file has %d", where.line-1, len(s.numbered))
	case len(where.anchors) > 0:
		var spots []splice
		for _, number := range s.anchorLines(where) {
			spots = append(spots, splice{hunk: h, at: s.lineAt(number + 1)})
		}
		if len(spots) == 1 {
			return spots[0], nil
		} else if len(spots) > 1 {
			return splice{}, s.ambiguity(spots)
		}
		return splice{}, faultf(NotFound, "the line %q after @@ is not in the file", where.anchors[len(where.anchors)-1])
	}
	return splice{}, faultf(NoAnchor, "the hunk has neither a line number nor lines to match")
}
