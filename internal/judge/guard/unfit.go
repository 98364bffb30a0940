package guard

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/verdict"
)

// Fitted is a patch as far as it applies.
type Fitted struct {
	Change *candidates.Change
	Lost   []verdict.SetAside // the edits that are not in Change
}

// fittings bounds the tries at one patch. Each try finds up to 100 edits that do not fit.
const fittings = 20

// Fit applies a patch without those edits that do not fit the base but would be set aside anyway.
// Any other edit that does not fit gives a *candidates.Refusal.
func (g *Guard) Fit(patch *candidates.Candidate, base fs.FS) (fitted Fitted, err error) {
	for range fittings {
		fitted.Change, err = patch.Apply(base)
		refusal, refused := errors.AsType[*candidates.Refusal](err)
		if !refused || len(patch.Problems) > 0 {
			break
		}
		lost, drop := g.unused(patch, refusal, base)
		if lost == nil {
			break
		}
		patch, fitted.Lost = patch.Without(drop), append(fitted.Lost, lost...)
	}
	if err != nil {
		return Fitted{}, err
	}
	for _, repair := range fitted.Change.Repairs {
		if repair.LeavesOutFile() {
			fitted.Lost = append(fitted.Lost, verdict.SetAside{Path: repair.Path, Reason: reasonNoData})
		}
	}
	fitted.Lost = slices.Compact(fitted.Lost)
	return fitted, nil
}

// unused picks the edits to do without. It gives none unless that removes every failure.
func (g *Guard) unused(patch *candidates.Candidate, refusal *candidates.Refusal, base fs.FS) (
	lost []verdict.SetAside, drop func(candidates.Edit) bool,
) {
	byIndex := map[int]candidates.Edit{}
	for _, edit := range patch.Edits() {
		if _, repeated := byIndex[edit.Index]; repeated {
			return nil, nil // edits.json numbers its own edits
		}
		byIndex[edit.Index] = edit
	}
	whole, single := map[string]bool{}, map[int]bool{}
	for _, o := range refusal.Failures() {
		edit, known := byIndex[o.Index]
		switch {
		case !known || o.Status == candidates.UnsafePath || !fs.ValidPath(o.Path):
			return nil, nil
		case patch.Format == candidates.SearchReplace && edit.Lost != "":
			return nil, nil // it may be meant for another file
		case g.newSplit(&candidates.Change{}).reason(candidates.File{Path: o.Path}) != "":
			// The file's other edits go too, since half of a test's change is no test.
			whole[o.Path], whole[edit.Path] = true, true
		case !g.onlyJudges(o.Path, edit, base):
			return nil, nil
		}
		single[o.Index] = true
		lost = append(lost, verdict.SetAside{Path: o.Path, Reason: reasonUnfit, Partial: !whole[o.Path]})
	}
	for _, o := range refusal.Outcomes {
		single[o.Index] = single[o.Index] || whole[o.Path]
	}
	return lost, func(edit candidates.Edit) bool { return single[edit.Index] || whole[edit.Path] && edit.Lost == "" }
}

// onlyJudges reports whether an edit to a file that the tests share with the project is all in the tests' part.
// It asks Split about the file as the edit's author seems to have had it.
func (g *Guard) onlyJudges(name string, edit candidates.Edit, base fs.FS) bool {
	content, _ := fs.ReadFile(base, name) // without a file, the edit's own lines must tell
	if edit.Search == edit.Replace || !HasSections(name) && path.Ext(name) != ".rs" {
		return false
	}
	before, after := asAuthorSaw(string(content), edit)
	for _, text := range []string{before, after} {
		if _, err := testfiles.ParseSettings(name, []byte(text)); err != nil && runnerKeys[path.Base(name)] != nil {
			return !g.AllowConfig && g.isAllRunners(name, content)
		}
	}
	blob := func(text string) *candidates.Blob { return &candidates.Blob{Content: []byte(text), Mode: 0o644} }
	judged, _ := g.Split(&candidates.Change{Files: []candidates.File{{Path: name, Old: blob(before), New: blob(after)}}})
	return len(judged.Files) == 0
}

func (g *Guard) isAllRunners(name string, content []byte) bool {
	values, err := testfiles.ParseSettings(name, content)
	return err == nil && len(values) > 0 && len(sortSettings(values, g.judgesBy(name, values)).other) == 0
}

// asAuthorSaw puts each side of an edit where its lines that are unique in the file say that it belongs.
func asAuthorSaw(content string, edit candidates.Edit) (before, after string) {
	split := func(text string) []string {
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	}
	if edit.Search == "" {
		return content, edit.Replace
	}
	lines, search, replace := split(content), split(edit.Search), split(edit.Replace)
	at := map[string][]int{}
	for i, line := range lines {
		at[keyOfLine(line)] = append(at[keyOfLine(line)], i)
	}
	start, end, most := 0, len(lines), 0
	for _, side := range [][]string{search, replace} {
		first, last, matches := 0, 0, 0
		for i, line := range side {
			if found := at[keyOfLine(line)]; len(found) == 1 && strings.TrimSpace(line) != "" {
				if last, matches = found[0]+len(side)-i, matches+1; matches == 1 {
					first = found[0] - i
				}
			}
		}
		if matches > most && first < last {
			start, end, most = max(first, 0), min(last, len(lines)), matches
		}
	}
	with := func(side []string) string {
		return strings.Join(slices.Concat(lines[:start], side, lines[end:]), "\n") + "\n"
	}
	return with(search), with(replace)
}

// keyOfLine is a setting's name, whose value is what usually differs, or else the whole line.
func keyOfLine(line string) string {
	if at := strings.IndexAny(line, "=:"); at > 0 {
		line = line[:at]
	}
	return strings.TrimSpace(line)
}
