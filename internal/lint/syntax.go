package lint

import (
	"bytes"
	"context"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

var syntaxCheck = Check{Name: "syntax", Doc: "A file has a syntax error that it did not have before.", Input: Pairs, run: checkSyntax}

func checkSyntax(p *pass) {
	for _, f := range p.pairs {
		if f.new == nil || textio.IsBinary(f.new.raw) && (f.old == nil || textio.IsBinary(f.old.raw)) {
			continue
		}
		file, basePath := candidates.File{Path: f.new.path, New: &candidates.Blob{Content: f.new.raw}}, f.new.path
		if f.old != nil && syntax.LanguageOf(f.old.path) == syntax.LanguageOf(f.new.path) {
			if bytes.Equal(f.old.raw, f.new.raw) {
				continue
			}
			file.Old, basePath = &candidates.Blob{Content: f.old.raw}, f.old.path
		}
		switch result := p.syntax(p.ctx, file, basePath, false); {
		case result.Severity == "" || result.Severity != verdict.SeverityError && p.leavesOut(file.Path):
		case result.Severity == verdict.SeverityNotChecked:
			p.leave(gap{p.check.Name, result.Message, gapDetail{Reason: result.reason, Fatal: result.reason == "check_failed"}}, file.Path)
		default:
			p.report(finding{severity: result.Severity, path: file.Path, line: int32(result.Line), message: result.Message, evidence: clip(f.new.line(int32(result.Line)))})
		}
	}
}

// Syntax compares one file's syntax errors before and after a change.
type Syntax struct {
	Language             string // empty when the file has no parser
	OldErrors, NewErrors int
	Line                 int
	Message              string
	Severity             verdict.Severity // empty when there is nothing to report

	reason string // why it is not checked
}

// parsed is what one parser made of one text.
type parsed struct {
	errors  []syntax.Position
	message string
	certain bool // the language's own compiler spoke
	failure error
}

// Syntax judges one file. Only a compiler's word on a file that compiled before is an error.
func (l *Linter) Syntax(ctx context.Context, f candidates.File) Syntax {
	return l.syntax(ctx, f, f.Path, true)
}

// syntax spares a sound file's base the parser, unless its count of errors is wanted.
func (l *Linter) syntax(ctx context.Context, f candidates.File, basePath string, countOld bool) Syntax {
	if f.New == nil || f.New.Mode == fs.ModeSymlink {
		return Syntax{}
	}
	language, existed := syntax.LanguageOf(f.Path), f.Old != nil && f.Old.Mode != fs.ModeSymlink
	if language == nil {
		return Syntax{}
	} else if language.Name == "python" && l.Python != nil && existed && l.editCompiles(ctx, f, basePath) {
		return Syntax{Language: language.Name}
	}
	after := l.parse(ctx, f.Path, f.New.Content)
	result := Syntax{Language: language.Name, NewErrors: len(after.errors)}
	var before parsed
	if existed && (countOld || len(after.errors) > 0) {
		before = l.parseBase(ctx, basePath, f.Old.Content)
		result.OldErrors = len(before.errors)
	}
	switch failure := errors.Join(after.failure, before.failure); {
	case failure != nil:
		result.Severity, result.Message = verdict.SeverityNotChecked, "the syntax could not be checked: "+failure.Error()
		if result.reason = "unparsable"; result.Language == "python" && l.Python != nil {
			result.reason = "check_failed"
		}
	case result.NewErrors > result.OldErrors:
		result.Severity, result.Message, result.Line = verdict.SeverityWarning, after.message, firstNewError(f, before, after)
		if existed && after.certain {
			result.Severity = verdict.SeverityError
		}
	case result.NewErrors > 0 && after.certain:
		result.Severity, result.Message = verdict.SeverityNotChecked, "the file did not compile at the base either: "+before.message
		result.reason = "broken_before"
	case result.Language == "python" && l.Python == nil:
		result.Severity, result.Message = verdict.SeverityNotChecked, "no Python compiler was used, so indentation errors would be missed; the command line uses python3, or --python"
		result.reason = "no_compiler"
	}
	return result
}

// firstNewError skips the errors above the first changed line, which were there before.
func firstNewError(f candidates.File, before, after parsed) int {
	if len(before.errors) > 0 {
		same := commonPrefix(f.Old.Content, f.New.Content)
		changedLine := bytes.Count(f.New.Content[:same], []byte("\n")) + 1
		for _, position := range after.errors {
			if position.Line >= changedLine {
				return position.Line
			}
		}
	}
	return after.errors[0].Line
}

func (l *Linter) parseBase(ctx context.Context, path string, source []byte) parsed {
	return once(l, "syntax", path, func() parsed { return l.parse(ctx, path, source) })
}

func (l *Linter) parse(ctx context.Context, path string, source []byte) parsed {
	switch language := syntax.LanguageOf(path); {
	case language.Name == "go":
		return parseGo(source)
	case language.Name == "python" && l.Python != nil:
		line, message, err := l.compilePython(ctx, source)
		result := parsed{message: message, certain: l.PythonIsCertain, failure: err}
		if message != "" {
			result.errors = []syntax.Position{{Line: line}}
		}
		if message != "" && !l.PythonIsCertain {
			result.message += " (by a Python that may not be the project's own; name that with --python)"
		}
		return result
	}
	positions, err := syntax.Errors(path, source)
	if len(positions) > 0 && isDialect(path, source) {
		return parsed{}
	}
	return parsed{errors: positions, message: "the parser finds a new syntax error", failure: err}
}

// compilePython does not hold newer syntax against a file, unless the project's own Python refuses it.
func (l *Linter) compilePython(ctx context.Context, source []byte) (line int, message string, err error) {
	if line, message, err = l.Python.Compile(ctx, source); message == "" || l.PythonIsCertain {
		return line, message, err
	}
	older := syntax.ForOlderPython(source, func(sample string) bool {
		_, refusal, _ := l.Python.Compile(ctx, []byte(sample)) // without an answer, the first refusal stands
		return refusal == ""
	})
	if bytes.Equal(older, source) {
		return line, message, nil
	}
	return l.Python.Compile(ctx, older)
}

// isDialect recognises what is rightly not in the language of its extension: settings in JSON with comments, and templates.
func isDialect(name string, source []byte) bool {
	switch syntax.LanguageOf(name).Name {
	case "json":
		_, err := textio.ParseJSONC(textio.Decode(source))
		return err == nil && slices.ContainsFunc([]string{"tsconfig", "jsconfig", ".vscode/", "devcontainer", ".eslintrc", "deno.json"}, func(part string) bool {
			return strings.Contains(name, part)
		})
	case "yaml", "html", "sql":
		return bytes.Contains(source, []byte("{%")) || bytes.Count(source, []byte("{{")) > bytes.Count(source, []byte("${{"))
	}
	return false
}

func parseGo(source []byte) parsed {
	files := token.NewFileSet()
	_, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return parsed{errors: []syntax.Position{{Line: list[0].Pos.Line}}, message: list[0].Msg, certain: true}
	}
	return parsed{certain: true, failure: err}
}
