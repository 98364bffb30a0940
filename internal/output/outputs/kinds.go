package outputs

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// The kinds. Each must go on matching what earlier releases wrote, or their results could not be resumed.
var (
	// Verdicts are winnow's or agentless-mcp's.
	Verdicts = kind("a verdict file", `\x{FEFF}?\s*\{.*"record": ?"run"`)
	Report   = kind("a report of winnow's",
		`<!DOCTYPE html>\n(?:.*\n){1,9}<title>winnow report: `,
		`## winnow report\n`,
		`\{\n  "title": .*\n  "strategy": .*\n  "(?:run|batch)": `)
	GateReport = kind("a report of winnow's gate",
		`winnow gate: `,
		`\{\n  "output_schema_version": \d+,\n  "gate_schema_version": `,
		`<\?xml .*\n<testsuites name="winnow"`,
		`\{\s*"\$schema": ?"[^"]*sarif(?s:.*)"driver": ?\{\s*"name": ?"winnow"`)
)

// The files of a batch's folder. Other tools use the same names and fields, so these follow winnow's very layout,
// and in the lists, to which a user may have added, they follow it on every line.
var (
	BatchVerdicts = kind(ofBatch, `\{"record":"run",`)
	Summary       = kind(ofBatch, `\{\n  "format_version": \d+,\n  "strategy": `)
	Shard         = kind(ofBatch, `\{\n  "shard": \{\n    "index": `)
	Grades        = kind(ofBatch, `\{\n  "format_version": \d+,\n  "settings": `)
	Picks         = kind(ofBatch, `(?:\{"instance_id":".*,"candidate":(?:null|".*")\}\n)*\z`)
	Labels        = kind(ofBatch, `(?:\{"candidate":".*,"resolved":(?:true|false)\}\n)*\z`)
	Regraded      = kind("a list of labels that winnow regrade wrote", `(?:\{"instance_id":".*,"log":".*"\}\n)*\z`)
	RunLog        = kind(ofBatch, `winnow graded `)
	// Unmarked is a file whose content cannot tell, and that nothing beside it shows to be winnow's.
	Unmarked = kind(ofBatch, `\z`)
	// ModelReport and InstanceReport are in SWE-bench's formats, which its harness indents by four.
	ModelReport    = kind(ofBatch, `\{\n  "ambiguous_failure_ids": `)
	InstanceReport = kind(ofBatch, `\{\n  ".*": \{\n    "patch_is_None": (?:.*\n){4}    "infra_failure": `)
)

const ofBatch = "a file that winnow wrote"

// kind takes patterns for how such a file can start.
func kind(name string, starts ...string) Kind {
	return Kind{name, lazy.Regexp(`\A(?:` + strings.Join(starts, "|") + `)`)}
}
