package main

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
)

// answer applies a raw model answer, and compares it with the diff that Agentless derived from it.
func (t *tally) answer(ctx context.Context, b *base, r row) error {
	candidate := candidates.Parse([]byte(r.RawOutput))
	change, refusal, err := b.apply(candidate)
	if err != nil {
		return err
	}
	if refusal != nil {
		t.refusal(b, r, candidate, refusal)
		return nil
	}
	t.count(r, "applied")
	if r.ModelPatch == "" {
		return nil
	}
	theirs, _, err := b.gitApply(ctx, r.ModelPatch)
	if err != nil {
		return err
	}
	derived, refusal, err := b.apply(candidates.Parse([]byte(r.ModelPatch)))
	var keys candidates.Normalizer
	switch {
	case err != nil:
		return err
	case maps.Equal(theirs, resultOf(change)):
		t.count(r, "applied, same tree as Agentless")
	case refusal == nil && keys.Normalize(derived).Key == keys.Normalize(change).Key:
		t.count(r, "applied, same code as Agentless")
	default:
		t.show(r, "applied, other code than Agentless", change.Repairs)
	}
	return nil
}

func (t *tally) refusal(b *base, r row, c *candidates.Candidate, refusal *candidates.Refusal) {
	for _, failure := range refusal.Failures() {
		if !confirms(b, r.RawOutput, c.Edits(), failure) {
			t.fault(r, "refused, not confirmed", failure)
			return
		}
	}
	first := refusal.Failures()[0]
	t.count(r, "refused, confirmed "+string(first.Status))
	if r.ModelPatch != "" {
		t.show(r, "refused, though Agentless has a diff", first)
	}
}

// confirms checks a reason by plain string search, which shares no code with winnow's matching.
func confirms(b *base, answer string, edits []candidates.Edit, failure candidates.Outcome) bool {
	content, err := b.files.ReadFile(failure.Path)
	switch failure.Status {
	case candidates.NoSuchFile:
		return err != nil && strings.Contains(answer, failure.Path)
	case candidates.AlreadyExists:
		return len(content) > 0
	case candidates.Malformed, candidates.Truncated:
		return !wellFormed.MatchString(strings.Join(marker.FindAllString(answer, -1), ""))
	}
	at := slices.IndexFunc(edits, func(e candidates.Edit) bool { return e.Index == failure.Index })
	if err != nil || at < 0 {
		return false
	}
	text := "\n" + string(content) + "\n"
	for _, earlier := range edits[:at] {
		if earlier.Path == failure.Path && occurrences(text, earlier.Search) == 1 {
			text = strings.Replace(text, "\n"+earlier.Search+"\n", "\n"+earlier.Replace+"\n", 1)
		}
	}
	exact, loose := occurrences(text, edits[at].Search), occurrences(unindented(text), unindented(edits[at].Search))
	switch failure.Status {
	case candidates.Ambiguous:
		return exact > 1 || exact == 0 && loose > 1
	case candidates.AlreadyApplied:
		return exact == 0 && occurrences(text, edits[at].Replace) == 1
	}
	return failure.Status == candidates.NotFound && exact == 0
}

var (
	marker     = regexp.MustCompile(`(?m)^(?:<+ SEARCH|=======|>+ REPLACE)$`)
	wellFormed = regexp.MustCompile(`^(?:<+ SEARCH=======>+ REPLACE)+$`)
	blanks     = regexp.MustCompile(`(?m)^[ \t]+|[ \t]+$`)
)

func unindented(text string) string { return blanks.ReplaceAllString(text, "") }

func occurrences(text, lines string) int {
	count := 0
	for needle := "\n" + lines + "\n"; strings.Contains(text, needle); count++ {
		text = text[strings.Index(text, needle)+1:]
	}
	return count
}
