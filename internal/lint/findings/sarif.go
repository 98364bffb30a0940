package findings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/verdict"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// sarif makes a gap a notification, and a result only if it fails the run. GitHub
// refuses a result that has no location, so one without a path is put at the root.
func (r Report) sarif() object {
	rules, indexes := []object{}, map[string]int{}
	ruleIndex := func(rule Rule) int {
		if _, known := indexes[rule.ID]; !known {
			doc := object{"text": cmp.Or(rule.Doc, rule.ID)}
			indexes[rule.ID], rules = len(rules), append(rules, object{"id": rule.ID, "shortDescription": doc, "fullDescription": doc, "help": doc})
		}
		return indexes[rule.ID]
	}
	for _, rule := range r.Rules {
		ruleIndex(rule)
	}
	results, notifications, seen, complete := []object{}, []object{}, map[string]int{}, true
	for _, f := range r.flat() {
		entry := object{"level": level(f.Severity, "error", "warning", "note"), "message": sarifMessage(f.Message), "locations": []object{sarifLocation(f)}}
		if f.Severity == verdict.SeverityNotChecked {
			entry["associatedRule"] = object{"id": f.Check, "index": ruleIndex(Rule{ID: f.Check})}
			notifications, complete = append(notifications, entry), complete && !r.fails(f)
			if !r.fails(f) {
				continue
			}
			entry = object{"level": "error", "message": entry["message"], "locations": entry["locations"]}
		}
		// The fingerprint leaves out the line's number, so that an alert survives edits above it.
		hash := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Check, f.Path, strings.TrimSpace(cmp.Or(f.Source, f.Message)))))
		seen[hash]++
		entry["partialFingerprints"] = object{"primaryLocationLineHash": fmt.Sprintf("%s:%d", hash, seen[hash])}
		entry["ruleId"], entry["ruleIndex"] = f.Check, ruleIndex(Rule{ID: f.Check})
		if len(f.Detail) > 0 {
			entry["properties"] = object{"detail": f.Detail}
		}
		results = append(results, entry)
	}
	return object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "winnow", "version": version.String(), "rules": rules}},
		"invocations": []object{{"executionSuccessful": complete, "toolExecutionNotifications": notifications}},
		"results":     results,
	}}}
}

// sarifMessage keeps text from being read as a placeholder, {0}, or as a link, [text](target).
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`).Replace(text)}
}

func sarifLocation(f verdict.Finding) object {
	region := object{"startLine": max(f.Line, 1)}
	if f.EndLine > f.Line {
		region["endLine"] = f.EndLine
	}
	// A colon in the first segment would end a URI's scheme.
	uri := strings.ReplaceAll((&url.URL{Path: cmp.Or(f.Path, ".")}).EscapedPath(), ":", "%3A")
	return object{"physicalLocation": object{"artifactLocation": object{"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region}}
}
