package checker

import (
	"encoding/json"
	"path"
	"strings"
)

var rust = language{name: "Rust", extensions: []string{".rs"}, manifests: []string{"Cargo.toml"}, inputs: []string{"Cargo.lock"}}

var cargoCheck = tool{
	name: "cargo-check", program: "cargo", language: &rust,
	identity: func(j job) string { return j.command() + ` --version && echo "$RUSTFLAGS"` },
	// Paths in its messages start from the workspace, so that is asked for first. A target
	// folder shared with other trees would let their builds pass for this one's.
	script: func(j job, _ *view) string {
		return j.command() + " locate-project --workspace &&\n" +
			j.command() + " check --workspace --all-targets --keep-going --quiet --message-format json --target-dir target"
	},
	read: readCargo,
}

type cargoRecord struct {
	Root, Reason string
	Message      struct {
		Level, Message string
		Code           struct{ Code string }
		Spans          []cargoSpan
	}
}

type cargoSpan struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Column    int    `json:"column_start"`
	Primary   bool   `json:"is_primary"`
	Label     string
	Expansion *struct{ Span cargoSpan }
}

func readCargo(exitCode int, stdout, stderr string) outcome {
	var o outcome
	workspace, finished := "", false
	for line := range strings.Lines(stdout) {
		var record cargoRecord
		if json.Unmarshal([]byte(line), &record) != nil {
			continue // a macro may print anything
		}
		if record.Root != "" {
			workspace = path.Dir(record.Root)
		}
		finished = finished || record.Reason == "build-finished"
		for _, span := range record.Message.Spans {
			if record.Message.Level != "error" || !span.Primary {
				continue
			}
			message := strings.TrimSpace(record.Message.Message + "\n" + span.Label)
			for span.Expansion != nil { // to where the macro is used
				span = span.Expansion.Span
			}
			if !path.IsAbs(span.File) {
				span.File = path.Join(workspace, span.File)
			}
			d := newDiagnostic(span.File, span.Line, span.Column, record.Message.Code.Code, message)
			d.Hides = true
			o.Diagnostics = append(o.Diagnostics, d)
			break
		}
	}
	o.Halted = !finished || strings.Contains(stderr, "failed to run custom build command") || strings.Contains(stderr, "(signal: ")
	return o.ended(exitCode, 101)
}
