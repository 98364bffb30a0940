package candidates

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/align"
)

// The first character of a hunk's line.
const (
	opKeep   = ' '
	opRemove = '-'
	opAdd    = '+'
)

type hunkLine struct {
	op     byte
	text   string
	ending string // only a unified diff states it
}

// hunk is a run of kept, removed and added lines: the one form that every format's edits take.
type hunk struct {
	lines []hunkLine
	// Set by a diff's "\ No newline at end of file".
	oldUnterminated, newUnterminated bool
}

// hunkBetween marks the lines common to both sides as kept, so that their bytes are not rewritten.
func hunkBetween(before, after []string) hunk {
	before, after = withoutBOM(before), withoutBOM(after)
	var h hunk
	done := 0
	for _, span := range align.Diff(before, after) {
		h.add(opKeep, before[done:span.Start]...)
		h.add(opRemove, before[span.Start:span.End]...)
		h.add(opAdd, after[span.ReplStart:span.ReplEnd]...)
		done = span.End
	}
	h.add(opKeep, before[done:]...)
	return h
}

func withoutBOM(lines []string) []string {
	if len(lines) == 0 || !strings.HasPrefix(lines[0], byteOrderMark) {
		return lines
	}
	return slices.Concat([]string{lines[0][len(byteOrderMark):]}, lines[1:])
}

func (h *hunk) add(op byte, texts ...string) {
	for _, text := range texts {
		h.lines = append(h.lines, hunkLine{op: op, text: text})
	}
}

func (h hunk) changes() bool {
	return slices.ContainsFunc(h.lines, func(line hunkLine) bool { return line.op != opKeep })
}

func (h hunk) oldSide() []string { return h.textsExcept(opAdd) }
func (h hunk) newSide() []string { return h.textsExcept(opRemove) }

func (h hunk) textsExcept(op byte) []string {
	var texts []string
	for _, line := range h.lines {
		if line.op != op {
			texts = append(texts, line.text)
		}
	}
	return texts
}

// withoutBlankEdges drops the blank kept lines at both ends, which models and editors add freely.
func (h hunk) withoutBlankEdges() (trimmed hunk, droppedAbove int) {
	padding := func(line hunkLine) bool { return line.op == opKeep && isBlank(line.text) }
	for len(h.lines) > 0 && padding(h.lines[0]) {
		h.lines = h.lines[1:]
		droppedAbove++
	}
	for len(h.lines) > 0 && padding(h.lines[len(h.lines)-1]) {
		h.lines = h.lines[:len(h.lines)-1]
	}
	return h, droppedAbove
}

// shift is indentation that a hunk lost (or gained) on every line.
type shift struct {
	lost, gained string
}

func (s shift) apply(text string) (string, bool) {
	if isBlank(text) {
		return text, true
	}
	rest, ok := strings.CutPrefix(text, s.gained)
	return s.lost + rest, ok
}

// suits reports whether every line of h can be shifted. One space missing from
// kept lines alone is a diff's lost prefix, which says nothing about the added ones.
func (s shift) suits(h hunk) bool {
	if s.lost == " " && !slices.ContainsFunc(h.lines, func(l hunkLine) bool { return l.op == opRemove && !isBlank(l.text) }) {
		return false
	}
	return !slices.ContainsFunc(h.lines, func(l hunkLine) bool { _, ok := s.apply(l.text); return !ok })
}

// shiftable reports whether both sides are plainly indented on the same scale.
// If they are not, one may have kept the file's indentation, and shifting would double it.
func (h hunk) shiftable() bool {
	before, after := slices.DeleteFunc(h.oldSide(), isBlank), slices.DeleteFunc(h.newSide(), isBlank)
	if len(before) == 0 {
		return false
	}
	shared := slices.ContainsFunc(h.lines, func(line hunkLine) bool { return line.op == opKeep && !isBlank(line.text) })
	return len(after) == 0 || shared || indentOf(before[0]) == indentOf(after[0])
}
