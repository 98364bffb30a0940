package changes

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// listedRefusals bounds the gaps of a patch that does not fit.
const listedRefusals = 20

// submoduleSection is the part of a diff that moves a submodule, whose path it captures.
var submoduleSection = lazy.Regexp(`(?m)^diff --git .* "?(?:b/)?(\S+?)"?\r?\n(?:(?:(?:new|deleted) file mode|` +
	`index \S+) 160000\r?\n)` +
	`(?:(?:index |--- |\+\+\+ |@@ |[-+]Subproject commit ).*\n)*`)

func submoduleGap(path string) Gap {
	return Gap{Path: path, Reason: "submodule", Message: "a submodule's changes are not read; run the command inside it"}
}

func (s *Set) applyDiff() (*Change, error) {
	text := s.request.Diff
	var gaps []Gap
	if len(text) <= candidates.MaxBytes && bytes.Contains(text, []byte("Subproject commit ")) {
		for _, section := range submoduleSection().FindAllSubmatch(text, -1) {
			gaps = append(gaps, submoduleGap(string(section[1])))
		}
		if text = submoduleSection().ReplaceAll(text, nil); len(gaps) > 0 && !bytes.Contains(text, []byte("diff --git ")) && !bytes.Contains(text, []byte("@@ -")) {
			return &Change{ID: s.request.DiffID, Change: &candidates.Change{}, Gaps: gaps}, nil
		}
	}
	return s.apply(s.request.DiffID, candidates.Parse(text), gaps)
}

func (s *Set) apply(id string, patch *candidates.Candidate, gaps []Gap) (*Change, error) {
	c := &Change{ID: id, Change: &candidates.Change{}, Gaps: gaps}
	patch = patch.Rooted(s.root).TextOnly()
	if len(patch.Problems) == 0 && patch.AlreadyIn(s.Base.Files) {
		c.Gaps = []Gap{s.alreadyApplied()}
		return c, nil
	}
	change, err := patch.Apply(s.Base.Files)
	if refusal, refused := errors.AsType[*candidates.Refusal](err); refused {
		c.Outcomes, c.Gaps = refusal.Outcomes, s.refusalGaps(refusal)
		return c, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the base: %w", err)
	}
	c.Change = change
	for _, repair := range change.Repairs {
		switch repair.Kind {
		case "binary_stub":
			c.Gaps = append(c.Gaps, Gap{Path: repair.Path, Reason: "binary", Message: "binary files are not read"})
		case "gitlink":
			c.Gaps = append(c.Gaps, submoduleGap(repair.Path))
		case "ignored_text":
			c.Gaps = append(c.Gaps, Gap{Path: repair.Path, Reason: "ignored_text", Message: repair.Detail})
		}
	}
	c.noteIfEmpty("the patch changes nothing")
	return c, nil
}

func (c *Change) noteIfEmpty(message string) {
	if len(c.Files)+len(c.Gaps) == 0 {
		c.Gaps = []Gap{{Reason: "no_change", Message: message}}
	}
}

func (s *Set) refusalGaps(refusal *candidates.Refusal) []Gap {
	failures := refusal.Failures()
	// One repeated block among others that fit is the patch's own fault.
	if !slices.ContainsFunc(refusal.Outcomes, func(o candidates.Outcome) bool { return o.Status != candidates.AlreadyApplied }) {
		return []Gap{s.alreadyApplied()}
	}
	var gaps []Gap
	for _, o := range failures[:min(len(failures), listedRefusals)] {
		o.Nearest = nil
		message := "the patch was not applied: " + o.String()
		if len(gaps) == 0 && slices.Contains([]candidates.Status{candidates.NotFound, candidates.NoSuchFile, candidates.AlreadyApplied, candidates.AlreadyExists}, o.Status) {
			message += "; if it was made against another commit, name that with --base REV"
		}
		gaps = append(gaps, Gap{Path: o.Path, Reason: string(o.Status), Message: message, Fatal: true})
	}
	return gaps
}

func (s *Set) alreadyApplied() Gap {
	where := "the files on disk"
	if s.request.Base != "" {
		where = s.request.Base
	}
	return Gap{
		Reason: string(candidates.AlreadyApplied), Fatal: true,
		Message: fmt.Sprintf("the patch seems to be already applied to %s; name the commit that it starts from with --base REV", where),
	}
}
