package checker

import (
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/lint/compilers"
)

var golang = language{name: "Go", extensions: []string{".go"}, manifests: []string{"go.mod"}, inputs: []string{"go.sum"}}

var goVet = tool{
	name: "go-vet", program: "go", language: &golang,
	identity: func(j job) string {
		return j.command() + " version && " + j.command() + " env GOOS GOARCH GOFLAGS CGO_ENABLED GOEXPERIMENT"
	},
	// Vet names only the first type error of a package, so the compiler is asked first: -export links nothing.
	script: func(j job, _ *view) string {
		return strings.ReplaceAll(`GO list -buildvcs=false -deps -test ./... >/dev/null || exit 3
GO list -buildvcs=false -e -export -test -gcflags=-e -f '`+goFilesAndErrors+`' ./... 2>&1 || exit 3
GO vet -gcflags=-e ./... >&2`, "GO", j.command())
	},
	read: readGo,
}

const goFilesAndErrors = `{{range .GoFiles}}{{println (print $.Dir "/" .)}}{{end}}` +
	`{{range .CgoFiles}}{{println (print $.Dir "/" .)}}{{end}}{{with .Error}}{{.}}{{end}}`

func readGo(exitCode int, compiler, vet string) outcome {
	o := outcome{checked: []string{}}
	if strings.Contains(vet, "no packages to vet") {
		return o
	}
	for line := range strings.Lines(compiler) {
		if strings.HasPrefix(line, "/") && strings.HasSuffix(line, ".go\n") {
			o.checked = append(o.checked, strings.TrimSpace(line))
		}
	}
	add := func(output string, fromCompiler bool) {
		known := o.Diagnostics
		for _, found := range compilers.GoDiagnostics([]byte(output)) {
			d := newDiagnostic(found.Path, found.Line, found.Column, "", found.Message)
			d.Hides = fromCompiler || found.Stopped
			if !slices.ContainsFunc(known, func(k diagnostic) bool { return k.Path == d.Path && k.Line == d.Line }) {
				o.Diagnostics = append(o.Diagnostics, d)
			}
		}
	}
	add(compiler, true)
	add(vet, false)
	o.Halted = strings.Contains("\n"+vet, "\npanic: ") || strings.Contains(compiler+vet, ": signal: ")
	return o.ended(exitCode, 1)
}

// number reads digits that a pattern matched, and gives 0 for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
