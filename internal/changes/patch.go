package changes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
)

// listedRefusals bounds the gaps of a patch that does not fit.
const listedRefusals = 20

func (s *Set) apply(entry candidates.Entry) (*Change, error) {
	change, err := entry.Parse().Apply(s.Base.Files)
	refusal, refused := errors.AsType[*candidates.Refusal](err)
	switch {
	case refused:
		return &Change{ID: entry.ID, Change: &candidates.Change{Outcomes: refusal.Outcomes}, Gaps: s.refusalGaps(refusal)}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the base: %w", err)
	}
	c := &Change{ID: entry.ID, Change: change}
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
	if i := slices.IndexFunc(failures, func(o candidates.Outcome) bool {
		return o.Status == candidates.AlreadyApplied || o.Status == candidates.AlreadyExists
	}); i >= 0 {
		return []Gap{s.alreadyApplied(failures[i].Path)}
	}
	var gaps []Gap
	for _, o := range failures[:min(len(failures), listedRefusals)] {
		o.Nearest = nil
		message := "the patch was not applied: " + o.String()
		if len(gaps) == 0 && (o.Status == candidates.NotFound || o.Status == candidates.NoSuchFile) {
			message += "; if it was made against another commit, name that with --base REV"
		}
		gaps = append(gaps, Gap{Path: o.Path, Reason: string(o.Status), Message: message, Fatal: true})
	}
	return gaps
}

func (s *Set) alreadyApplied(path string) Gap {
	where := "the files on disk"
	if s.request.Base != "" {
		where = s.request.Base
	}
	return Gap{
		Path: path, Reason: string(candidates.AlreadyApplied), Fatal: true,
		Message: fmt.Sprintf("the patch seems to be already applied to %s; name the commit that it starts from with --base REV", where),
	}
}
