package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/measure"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	erosionHook    = "hook erosion"
	listedFindings = 15
)

// The modes of a check.
const (
	modeOff      = "off"
	modeAdvisory = "advisory"
	modeBlock    = "block"
)

// The checks that run unless they are turned off.
const (
	complexityDelta = "complexity_delta"
	contractDrift   = "contract_drift"
	cloneDelta      = "clone_delta"
)

// Erosion lints the text that an edit would leave, and advises or blocks as each check's mode says.
// readErr is the error, if any, in reading the payload.
func Erosion(ctx context.Context, p agents.Payload, readErr error) agents.Answer {
	mode := strings.ToLower(strings.TrimSpace(variable("EROSION_GATE")))
	if mode == modeOff {
		return agents.Answer{}
	}
	began, err := time.Now(), readErr
	var records []record
	if err == nil {
		records, err = bounded(ctx, func(ctx context.Context) (records []record, _ error) {
			isMeasured := func(l *extract.Language) bool { return measure.Covers(l.Name) }
			err := eachEdit(ctx, p, isMeasured, func(e *edit, change *candidates.Change) error {
				records = append(records, lintEdit(ctx, e, change, mode)...)
				return nil
			})
			return records, err
		})
	}
	if err != nil {
		records = []record{unjudged(p, err)}
	}
	answer := answerTo(p, records)
	for i := range records {
		if records[i].stamp(p, began); answer.Stops() {
			records[i].Outcome = blocked // none of the call's files is written
		}
	}
	appendLog(erosionHook, "EROSION_LOG", p, records...)
	return answer
}

// modesOf gives each check's mode, from the repository's settings and then from the variable's value.
func modesOf(settings map[string]string, fallback string) (modes map[string]string, checks []lint.Check, warnings []string) {
	if fallback != "" && fallback != modeAdvisory && fallback != modeBlock {
		fallback, warnings = "", []string{fmt.Sprintf("the variable for erosion_gate was ignored: %q is not off, advisory or block", fallback)}
	}
	fallback = cmp.Or(fallback, modeAdvisory)
	modes = map[string]string{complexityDelta: fallback, contractDrift: fallback, cloneDelta: fallback}
	unknown := maps.Clone(settings)
	for _, check := range lint.Checks() {
		if mode, set := settings[check.Name]; set {
			modes[check.Name] = mode
			delete(unknown, check.Name)
		}
		if mode := modes[check.Name]; mode != "" && mode != modeOff {
			checks = append(checks, check)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		if unknown[name] != modeOff {
			warnings = append(warnings, fmt.Sprintf("settings: erosion_gate: there is no check %q", name))
		}
	}
	return modes, checks, warnings
}

// lintEdit returns a record for each file.
func lintEdit(ctx context.Context, e *edit, change *candidates.Change, fallback string) []record {
	modes, checks, warnings := modesOf(e.Base.Config.ErosionGate, fallback)
	shared := record{Root: e.root, Modes: modes, Warnings: slices.Concat(e.Base.Warnings, warnings)}
	for _, check := range checks {
		shared.Checks = append(shared.Checks, check.Name)
	}
	var result lint.Result
	if len(checks) > 0 {
		linter := &lint.Linter{Base: e.Base, Checks: checks, Hasty: true, Observe: variable("EROSION_LOG") != ""}
		result = linter.Run(ctx, change)
	}
	records, places := make([]record, len(change.Files)), map[string]int{}
	found := shared.takeGaps(result.Findings)
	for i, f := range change.Files {
		records[i], places[f.Path] = shared.about(f, result.Observed), i
	}
	for _, f := range found {
		r := &records[places[f.Path]] // one in a file that the edit does not touch goes with the first
		r.Findings = append(r.Findings, loggedFinding{f, cmp.Or(modes[f.Check], modeAdvisory)})
	}
	for i := range records {
		records[i].conclude()
	}
	return records
}

// takeGaps notes what was not checked, and returns the real findings.
func (r *record) takeGaps(all []verdict.Finding) (found []verdict.Finding) {
	for _, f := range all {
		var detail struct{ Reason string }
		_ = json.Unmarshal(f.Detail, &detail) // without a reason it is a plain gap
		switch {
		case f.Severity != verdict.SeverityNotChecked:
			found = append(found, f)
		case !slices.Contains([]string{"no_boundary_globs", "no_rules_for_language", "no_tag_cache"}, detail.Reason):
			r.Gaps = append(r.Gaps, gap{f.Check, f.Location + ": " + f.Message})
		case !slices.Contains(r.OffByConfig, f.Check):
			r.OffByConfig = append(r.OffByConfig, f.Check)
		}
	}
	return found
}

func (r *record) conclude() {
	if r.Reason = lostSetting(r.Warnings, "erosion_gate"); len(r.Gaps) > 0 {
		r.Reason = r.Gaps[0].Message
	}
	switch {
	case len(r.Findings) > 0:
		r.Outcome = advisory
	case r.Reason != "":
		r.Outcome = degraded
	case len(r.Checks) == 0:
		r.Outcome, r.Reason = skipped, "every check is off"
	default:
		r.Outcome = clean
	}
}

func answerTo(p agents.Payload, records []record) (answer agents.Answer) {
	var blocking, advising []string
	var unchecked string
	for _, r := range records {
		if r.Outcome != skipped {
			unchecked = cmp.Or(unchecked, r.Reason)
		}
		for _, f := range r.Findings {
			line := render.Line(fmt.Sprintf("%s: %s (%s) [%s]", f.Location, f.Message, f.Evidence, f.Check))
			if f.Mode == modeBlock {
				blocking = append(blocking, line)
			} else {
				advising = append(advising, line)
			}
		}
	}
	var note string
	if unchecked != "" && len(blocking) == 0 {
		answer, note = agents.Degraded(erosionHook, p, errors.New(unchecked)), "Not checked: "+render.Line(unchecked)
	}
	switch {
	case len(blocking) > 0:
		return agents.Block(listed("winnow's erosion gate blocked this edit. Change it so that these no longer hold:", blocking, listedFindings) +
			listed("Advice, which does not block:", advising, listedFindings-len(blocking)))
	case len(advising) > 0:
		return agents.Advise(agents.PreToolUse, strings.TrimSpace(listed("winnow's erosion gate has advice on this edit, and does not block it:", advising, listedFindings)+note))
	}
	return answer
}

// listed puts at most some lines under a heading, and counts the rest.
func listed(heading string, lines []string, most int) string {
	if len(lines) == 0 {
		return ""
	}
	if most = max(most, 0); len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("%d more", len(lines)-most))
	}
	return heading + "\n  " + strings.Join(lines, "\n  ") + "\n"
}
