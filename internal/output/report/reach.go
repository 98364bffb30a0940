package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// Reach is what the tests ran of a change, or of one of its files. A verdict does not say which of a file's lines ran.
type Reach struct {
	Path   Text                `json:"path,omitempty"`
	Status verdict.ReachStatus `json:"status"`
	Reason Text                `json:"reason,omitempty"`
}

// Words says what the status means, and claims no more than was observed.
func (r Reach) Words() string {
	words, _ := r.meaning()
	return words
}

// Level colours the status. It is "" where the lines were not measured.
func (r Reach) Level() Level {
	_, level := r.meaning()
	return level
}

func (r Reach) meaning() (string, Level) {
	switch {
	case r.Status == verdict.ReachExecuted:
		return "The tests ran at least one changed statement", levelGood
	case r.Status == verdict.ReachLoaded && r.Reason != "": // the reason says why no more is known
		return "The tests loaded it", ""
	case r.Status == verdict.ReachLoaded:
		return "The tests loaded it, but no changed line was seen to run", levelCaution
	case r.Status == verdict.ReachUnseen:
		return "No test loaded it", levelBad
	}
	return "What the tests ran of it is not known", ""
}

// reach is nil where no test judged the candidate, or the file is older than the measurement.
func (b *builder) reach(c *verdict.Candidate) *Reach {
	if c.Reach == nil || !b.stages().tests {
		return nil
	}
	return &Reach{Status: c.Reach.Status, Reason: Text(c.Reach.Reason)}
}

// fileReaches puts code first, since it decides the change's status and the list may be cut.
func (b *builder) fileReaches(c *verdict.Candidate) List[Reach] {
	if c.Reach == nil {
		return List[Reach]{}
	}
	var code, rest []Reach
	for _, f := range c.Reach.Files {
		reach := Reach{Path: Text(f.Path), Status: f.Status, Reason: Text(f.Reason)}
		if f.LoadedFrom != "" {
			reach.Reason = Text(fmt.Sprintf("%s: %s", cmp.Or(f.Reason, "another copy"), f.LoadedFrom))
		}
		if f.Code {
			code = append(code, reach)
		} else {
			rest = append(rest, reach)
		}
	}
	return firstOf(append(code, rest...), b.names)
}

// Part is some of a candidate's diff, under the reach of its file. Either may be absent.
type Part struct {
	Reach *Reach
	Diff  Excerpt
}

// Parts pairs the diff with its reach, file by file. A file whose diff was cut off still has its reach.
func (c Candidate) Parts() (parts []Part) {
	diff, unpaired := cmp.Or(c.Diff, &Excerpt{}), slices.Clone(c.Reach.Items)
	for path, text := range verdict.DiffsByFile(diff.Text) {
		if i := slices.IndexFunc(unpaired, func(r Reach) bool { return r.Path == Text(path) }); i >= 0 {
			parts = append(parts, Part{new(unpaired[i]), Excerpt{Text: text}})
			unpaired = slices.Delete(unpaired, i, i+1)
		} else if last := len(parts) - 1; last >= 0 && parts[last].Reach == nil {
			parts[last].Diff.Text += text
		} else {
			parts = append(parts, Part{Diff: Excerpt{Text: text}})
		}
	}
	if diff.LeftOut > 0 {
		parts = append(parts, Part{Diff: Excerpt{LeftOut: diff.LeftOut}})
	}
	for _, reach := range unpaired {
		parts = append(parts, Part{Reach: &reach})
	}
	return parts
}
