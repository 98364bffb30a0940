package compilers

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// Diagnostic is one complaint of a compiler.
type Diagnostic struct {
	Path    string // as the compiler spells it
	Line    int
	Column  int    // 0 if it was not read
	Code    string // "" if the compiler gives none
	Message string
	Warning bool
	Stopped bool // go vet could not compile the package
}

var goDiagnostic = lazy.Regexp(`(?m)^(vet: )?(?:\./)?(\S.*?\.go|go\.mod):(\d+)(?::(\d+))?: (.*(?:\n\t.*)*)`)

// GoDiagnostics reads the output of go build or go vet.
func GoDiagnostics(output []byte) (found []Diagnostic) {
	seen := map[Diagnostic]bool{} // a package and its tests each report the same line
	for _, match := range goDiagnostic().FindAllStringSubmatch(string(output), -1) {
		d := Diagnostic{Path: match[2], Message: strings.ReplaceAll(match[5], "\n\t", "\n")}
		d.Line, _ = strconv.Atoi(match[3])
		d.Column, _ = strconv.Atoi(match[4])
		if !seen[d] {
			seen[d] = true
			d.Stopped = match[1] != ""
			found = append(found, d)
		}
	}
	return found
}

// CargoDiagnostics reads the output of cargo with --message-format=json.
func CargoDiagnostics(output []byte) (found []Diagnostic) {
	seen := map[Diagnostic]bool{} // a library and its tests each report the same line
	for event := range bytes.Lines(output) {
		if d, ok := cargoDiagnostic(event); ok && !seen[d] {
			found, seen[d] = append(found, d), true
		}
	}
	return found
}

type cargoSpan struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Column    int    `json:"column_start"`
	Primary   bool   `json:"is_primary"`
	Label     string
	Expansion *struct{ Span cargoSpan }
}

func cargoDiagnostic(line []byte) (Diagnostic, bool) {
	var event struct {
		Message struct {
			Level, Message string
			Code           struct{ Code string }
			Spans          []cargoSpan
		}
	}
	if json.Unmarshal(line, &event) != nil {
		return Diagnostic{}, false
	}
	for _, span := range event.Message.Spans {
		if m := event.Message; span.Primary {
			message := strings.TrimSuffix(m.Message+": "+span.Label, ": ")
			for span.Expansion != nil { // to where the macro is used
				span = span.Expansion.Span
			}
			return Diagnostic{
				Path: span.File, Line: span.Line, Column: span.Column, Code: m.Code.Code, Warning: !strings.HasPrefix(m.Level, "error"),
				Message: message,
			}, true
		}
	}
	return Diagnostic{}, false
}
