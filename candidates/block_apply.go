package candidates

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const ellipsis = "..."

// block is one SEARCH/REPLACE block. Where its content has rows of =, only the
// file can tell which row is the divider, so it stays unsplit until it is applied.
type block struct {
	index    int
	path     blockPath
	body     []string
	dividers []int
	hint     int // the line that it says it starts at, or 0
	call     int // shared by blocks with nothing between them
}

// maxDividers bounds the splits tried for one block, each of which is a search.
const maxDividers = 64

func (b *block) sides(divider int) (search, replace []string) {
	return b.body[:divider], b.body[divider+1:]
}

func (b *block) edits() []Edit {
	edit := Edit{Index: b.index, Path: b.path.stated}
	edit.Search, edit.Replace = joinSides(b.sides(b.dividers[0]))
	if len(b.dividers) > 1 {
		edit.Lost = "several ======= lines, of which only the file can pick the divider"
	} else if b.path.inDoubt() {
		edit.Lost = "a file that only the prose names"
	}
	return []Edit{edit}
}

func (b *block) without(drop func(Edit) bool) step { return unless(drop, b) }

func (b *block) apply(w *workspace) {
	name, failure := b.resolve(w)
	var file *workFile
	if failure == nil {
		file, failure = w.open(name, b.index)
	}
	if failure == nil {
		name, failure = file.path, b.withoutLoneRule(file, w).editOnce(w, file)
	}
	w.report(b.index, name, failure)
}

// resolve picks the block's file. Where the prose names others that exist, it is the one that has the SEARCH text.
func (b *block) resolve(w *workspace) (string, *fault) {
	name := b.path.stated
	var names []string
	if len(b.path.hinted) > 0 && b.dividers[0] > 0 {
		for _, hint := range append(slices.Clone(b.path.hinted), name) {
			if clean := path.Clean(w.local(hint)); w.exists(hint) && !slices.Contains(names, clean) {
				names = append(names, clean)
			}
		}
	}
	if len(names) > 1 {
		holders := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !b.occursIn(w, name) })
		if len(holders) > 1 {
			return name, faultf(Ambiguous, "the block has no path of its own, and its text is in %s", strings.Join(holders, " and "))
		}
		names = append(holders, names...)
	}
	if len(names) > 0 {
		name = names[0]
	}
	if name == "" {
		return "", faultf(Malformed, "no file path stands above the block")
	} else if b.path.fromProse || name != b.path.stated {
		w.repair(b.index, name, repairPath, "the path was taken from the prose above the block")
	}
	return name, nil
}

func (b *block) occursIn(w *workspace, name string) bool {
	file, failure := w.open(name, b.index)
	if failure != nil {
		return false
	}
	text, failure := w.text(file)
	if failure != nil {
		return false
	}
	search, replace := b.sides(b.dividers[0])
	_, failure = placeBlock(text, search, replace, placement{})
	return failure == nil || failure.status == Ambiguous
}

// editOnce skips a block that the answer shows again while its result is still in the file.
func (b *block) editOnce(w *workspace, file *workFile) *fault {
	key := fmt.Sprintf("%s\n%d\n%s", file.path, b.hint, strings.Join(b.body, "\n"))
	if first, seen := w.blocks[key]; seen && !b.isUndone(file.text) {
		w.repair(b.index, file.path, repairRepeated, repeatDetail(first))
		return nil
	}
	failure := b.edit(w, file)
	if failure == nil {
		w.blocks[key] = b.index
	}
	return failure
}

func (b *block) isUndone(text *sheet) bool {
	search, replace := b.sides(b.dividers[0])
	holds := func(lines []string) bool { return len(lines) > 0 && len(text.spots(hunk{}, lines, exact)) > 0 }
	return holds(search) && !holds(replace)
}

func (b *block) edit(w *workspace, file *workFile) *fault {
	search, replace := b.sides(b.dividers[0])
	creates := !slices.ContainsFunc(search, func(line string) bool { return !isBlank(line) })
	if creates && !file.hasContent() {
		return w.create(file, replace)
	}
	text, failure := w.text(file)
	if failure != nil {
		return failure
	}
	if len(b.dividers) > maxDividers {
		return faultf(TooLarge, "the block has more than the limit of %d ======= lines", maxDividers)
	}
	var splices []splice
	var longer *fault
	for n, divider := range slices.Backward(b.dividers) {
		search, replace = b.sides(divider)
		splices, failure = placeBlock(text, search, replace, b.placement(file))
		if failure == nil && longer != nil && text.followedBy(splices[len(splices)-1], b.body[divider]) {
			return longer // the file has this row too, so it is content and the rest is wrong
		}
		if failure == nil && len(b.dividers) > 1 {
			w.repair(b.index, file.path, repairDivider, fmt.Sprintf("======= line %d of %d is the divider", n+1, len(b.dividers)))
		}
		if failure == nil || failure.status == Ambiguous {
			break
		}
		longer = failure
	}
	if failure != nil {
		return failure
	}
	for _, s := range splices {
		if failure := text.checkEncoding(s.hunk); failure != nil {
			return failure
		}
	}
	for _, s := range splices {
		w.splice(b.index, file, s)
	}
	return nil
}

// placeBlock takes the block literally first, since ... is also Python.
func placeBlock(text *sheet, search, replace []string, where placement) ([]splice, *fault) {
	if len(search) == 0 {
		return nil, faultf(AlreadyExists, "an empty SEARCH creates a file, but this one already has content")
	}
	if len(search) == 1 && search[0] == ellipsis {
		return placeAtTop(text, trimLeadingEllipsis(replace))
	}
	literal := replace
	if search[0] != ellipsis {
		literal = trimLeadingEllipsis(replace)
	}
	s, failure := text.place(hunkBetween(search, literal), where)
	if failure == nil && len(literal) != len(replace) {
		s.note(repairElision, "a leading ... was dropped")
	}
	if failure == nil || failure.status == Ambiguous || !slices.ContainsFunc(search, isEllipsis) {
		return []splice{s}, failure
	}
	// A ... that ends one side alone might stand for lines to remove, so only a leading one may lack its twin.
	searches, replaces := piecesOf(search), piecesOf(replace)
	if len(searches) != len(replaces) {
		searches, replaces = trimLeadingPiece(searches), trimLeadingPiece(replaces)
	}
	if len(searches) != len(replaces) {
		return nil, failure
	}
	return placePieces(text, searches, replaces)
}

func isEllipsis(line string) bool { return strings.TrimSpace(line) == ellipsis }

func trimLeadingEllipsis(lines []string) []string {
	if len(lines) > 1 && lines[0] == ellipsis {
		return lines[1:]
	}
	return lines
}

func piecesOf(lines []string) [][]string {
	pieces := [][]string{nil}
	for _, line := range lines {
		if isEllipsis(line) {
			pieces = append(pieces, nil)
		} else {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], line)
		}
	}
	return pieces
}

func trimLeadingPiece(pieces [][]string) [][]string {
	if len(pieces) > 1 && len(pieces[0]) == 0 {
		return pieces[1:]
	}
	return pieces
}

// placePieces finds the parts between ... lines, each below the one before.
func placePieces(text *sheet, searches, replaces [][]string) ([]splice, *fault) {
	var splices []splice
	var where placement
	for i, search := range searches {
		if len(search) == 0 && len(replaces[i]) == 0 {
			continue
		}
		if len(search) == 0 {
			return nil, faultf(NoAnchor, "text next to ... has no SEARCH lines to place it")
		}
		s, failure := text.place(hunkBetween(search, replaces[i]), where)
		if failure != nil {
			return nil, failure
		}
		first, last := text.span(s)
		if first <= where.after {
			return nil, faultf(NotFound, "the parts between ... lines are not in the file in that order")
		}
		where.after = last
		splices = append(splices, s)
	}
	if len(splices) == 0 {
		return nil, faultf(NoAnchor, "the block holds nothing but ...")
	}
	splices[0].note(repairElision, "... was read as unchanged lines")
	return splices, nil
}

// placeAtTop follows Agentless: the text and a blank line go above the first unindented line that is unique.
func placeAtTop(text *sheet, added []string) ([]splice, *fault) {
	if len(added) == 0 || indentOf(added[0]) != "" {
		return nil, faultf(NoAnchor, "a SEARCH of only ... needs an unindented replacement")
	}
	for line := range text.all() {
		if isBlank(line.text) || indentOf(line.text) != "" || strings.HasPrefix(line.text, "#!") {
			continue
		}
		if len(text.linesLike(line.text)) == 1 {
			s := splice{at: line}
			s.hunk.add(opAdd, append(slices.Clone(added), "")...)
			s.note(repairElision, fmt.Sprintf("a SEARCH of only ... put the text above %q", clip(line.text)))
			return []splice{s}, nil
		}
	}
	return nil, faultf(NoAnchor, "a SEARCH of only ... needs an unindented line that is unique in the file")
}
