package checker

import (
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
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

var goLine = lazy.Regexp(`^(vet: )?(\S.*?\.go|go\.mod):(\d+)(?::(\d+))?: (.*)`)

func readGo(exitCode int, compiler, vet string) outcome {
	o := outcome{checked: []string{}}
	if strings.Contains(vet, "no packages to vet") {
		return o
	}
	add := func(output string, fromCompiler bool) {
		known, continues := o.Diagnostics, false
		for line := range strings.Lines(output) {
			m := goLine().FindStringSubmatch(line)
			if m == nil {
				if continues = continues && strings.HasPrefix(line, "\t"); continues {
					o.explain(line)
				} else if fromCompiler && strings.HasPrefix(line, "/") {
					o.checked = append(o.checked, strings.TrimSpace(line))
				}
				continue
			}
			d := newDiagnostic(strings.TrimPrefix(m[2], "./"), number(m[3]), number(m[4]), "", m[5])
			d.Hides = fromCompiler || m[1] != ""
			continues = !slices.ContainsFunc(known, func(k diagnostic) bool { return k.Path == d.Path && k.Line == d.Line })
			if continues {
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
