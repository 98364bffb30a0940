package checker

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/patchwinnow/winnow/internal/lint/compilers"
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

func readCargo(exitCode int, stdout, stderr string) outcome {
	var o outcome
	var workspace struct{ Root string }
	_ = json.NewDecoder(strings.NewReader(stdout)).Decode(&workspace) // without that first line nothing else ran
	for _, found := range compilers.CargoDiagnostics([]byte(stdout)) {
		if !path.IsAbs(found.Path) {
			found.Path = path.Join(path.Dir(workspace.Root), found.Path)
		}
		if !found.Warning {
			d := newDiagnostic(found.Path, found.Line, found.Column, found.Code, found.Message)
			d.Hides = true
			o.Diagnostics = append(o.Diagnostics, d)
		}
	}
	finished := strings.Contains(stdout, `{"reason":"build-finished"`)
	o.Halted = !finished || strings.Contains(stderr, "failed to run custom build command") || strings.Contains(stderr, "(signal: ")
	return o.ended(exitCode, 101)
}
