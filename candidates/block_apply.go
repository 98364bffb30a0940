package candidates

import (
	"fmt"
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
	} else if edit.Path == "" {
		edit.Lost = "a file that only the prose names"
	}
	return []Edit{edit}
}

func (b *block) apply(w *workspace) {
	name := b.path.stated
	// Prose may mention other files, so it never decides where a new file goes.
	if i := slices.IndexFunc(b.path.hinted, w.exists); i >= 0 && b.path.hinted[i] != name && b.dividers[0] > 0 {
		name = b.path.hinted[i]
		w.repair(b.index, name, repairPath, "the path was taken from the prose above the block")
	}
	if name == "" {
		w.report(b.index, "", faultf(Malformed, "no file path stands above the block"))
		return
	}
	file, failure := w.open(name, b.index)
	if failure == nil {
		name, failure = file.path, b.edit(w, file)
	}
	w.report(b.index, name, failure)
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
		splices, failure = placeBlock(text, search, replace)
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
func placeBlock(text *sheet, search, replace []string) ([]splice, *fault) {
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
	s, failure := text.place(hunkBetween(search, literal), placement{})
	if failure == nil && len(literal) != len(replace) {
		s.note(repairElision, "a leading ... was dropped")
	}
	if failure == nil || failure.status == Ambiguous || !slices.ContainsFunc(search, isEllipsis) {
		return []splice{s}, failure
	}
	searches, replaces := piecesOf(search), piecesOf(replace)
	if len(searches) != len(replaces) {
		searches, replaces = trimEmptyPieces(searches), trimEmptyPieces(replaces)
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

func trimEmptyPieces(pieces [][]string) [][]string {
	if len(pieces) > 1 && len(pieces[0]) == 0 {
		pieces = pieces[1:]
	}
	if len(pieces) > 1 && len(pieces[len(pieces)-1]) == 0 {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces
}

// placePieces finds the parts between ... lines, each below the one before.
func placePieces(text *sheet, searches, replaces [][]string) ([]splice, *fault) {
	text.renumber()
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
		if s.at.number <= where.after {
			return nil, faultf(NotFound, "the parts between ... lines are not in the file in that order")
		}
		where.after = s.end()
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
		if s, failure := text.place(hunkBetween([]string{line.text}, slices.Concat(added, []string{"", line.text})), placement{}); failure == nil {
			s.note(repairElision, fmt.Sprintf("a SEARCH of only ... put the text above %q", line.text))
			return []splice{s}, nil
		}
	}
	return nil, faultf(NoAnchor, "a SEARCH of only ... needs an unindented line that is unique in the file")
}
