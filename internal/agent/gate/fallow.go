package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// A fallowIssue has the fields that fallow's many kinds of issue share.
type fallowIssue struct {
	Path, File, Name      string
	Line                  int
	StartLine             int    `json:"start_line"`
	Export                string `json:"export_name"`
	Package               string `json:"package_name"`
	Member                string `json:"member_name"`
	Specifier             string
	Files                 []string
	Instances             []fallowIssue
	Cyclomatic, Cognitive int
	Introduced            *bool // false for what the change inherited
}

func (j *job) fallow(ctx context.Context) (Result, error) {
	var base string
	if j.scope.trigger == Push {
		// klasp's manual gives this variable as the key's default, and people copy it.
		base = strings.NewReplacer("${KLASP_BASE_REF}", j.scope.base, "$KLASP_BASE_REF", j.scope.base).Replace(cmp.Or(j.Source.Base, j.scope.base))
	}
	stdout := textio.Buffer{Limit: maxOutputBytes}
	c := j.command(script("fallow audit --format json --quiet", "-c", j.Source.ConfigPath, "--base", base))
	c.stdout = &stdout
	end, err := c.run(ctx)
	var audit struct {
		Verdict                 Outcome
		DeadCode                map[string]json.RawMessage `json:"dead_code"`
		Complexity, Duplication map[string]json.RawMessage
	}
	if json.Unmarshal(stdout.Data, &audit) != nil || oneOf("", audit.Verdict, Pass, Warn, Fail) != nil {
		return j.failure("fallow gave no verdict: "+end.String(), nil), err
	}
	result := Result{Outcome: audit.Verdict}
	if audit.Verdict == Pass {
		return result, err
	}
	lists := map[string]json.RawMessage{"complexity": audit.Complexity["findings"], "duplication": audit.Duplication["clone_groups"]}
	maps.Copy(lists, audit.DeadCode)
	for _, kind := range slices.Sorted(maps.Keys(lists)) {
		var issues []fallowIssue
		_ = json.Unmarshal(lists[kind], &issues) // counts and summaries lie among the lists
		for _, issue := range issues {
			if issue.Introduced == nil || *issue.Introduced {
				result.Findings = append(result.Findings, j.fallowFinding(kind, issue, audit.Verdict))
			}
		}
	}
	if len(result.Findings) == 0 {
		result.Findings = append(result.Findings, j.fallowFinding("audit", fallowIssue{Name: "run fallow audit for the details"}, audit.Verdict))
	}
	return result, err
}

func (j *job) fallowFinding(kind string, issue fallowIssue, outcome Outcome) verdict.Finding {
	subject := cmp.Or(issue.Export, issue.Member, issue.Package, issue.Specifier, issue.Name, strings.Join(issue.Files, ", "))
	if issue.Cyclomatic > 0 {
		subject += fmt.Sprintf(" (cyclomatic %d, cognitive %d)", issue.Cyclomatic, issue.Cognitive)
	}
	if len(issue.Instances) > 0 {
		subject, issue = fmt.Sprint(len(issue.Instances), " copies"), issue.Instances[0]
	}
	f := j.problem(strings.TrimSuffix(strings.ReplaceAll(kind, "_", " ")+": "+subject, ": "), cmp.Or(issue.Path, issue.File), cmp.Or(issue.Line, issue.StartLine))
	if f.Check = "fallow:" + kind; outcome == Warn {
		f.Severity = verdict.SeverityWarning
	}
	return f
}
