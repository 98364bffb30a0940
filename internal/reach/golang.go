package reach

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// goNoting is how a marked or a recorded file writes an event. In these texts § stands for the file's index.
const goNoting = `

var _winnowEvents§ = _winnow_os.Getenv("` + variable + `")

func _winnowNote§(event string) {
	if f, err := _winnow_os.OpenFile(_winnowEvents§, _winnow_os.O_WRONLY|_winnow_os.O_APPEND, 0); err == nil {
		_, _ = f.WriteString(event + "\x00")
		_ = f.Close()
	}
}
`

// goNotes ends a marked file. Its other blanks are what loading it amounts to, and the nonce.
const goNotes = goNoting + `
var _winnowRan§ bool

//go:norace
func _winnowReach§() {
	if !_winnowRan§ {
		_winnowRan§ = true
		_winnowNote§("executed § ¤")
	}
}

func init() { _winnowNote§("¶ § ¤") }
`

// golang has the go command build marked versions of the changed files, through its own overlay. Other packages keep
// their cached builds and results, and linters see the real files.
var golang = language{
	extensions: []string{".go"}, comment: "//", outline: outlineGo,
	attach: func(w *Watch, files []*watched) error {
		replace := map[string]string{}
		for name, marked := range markedGo(w, files) {
			if marked == nil || w.covers() && w.View == "" {
				continue
			}
			target := filepath.Join(w.dir, fmt.Sprint(len(replace), ".go"))
			if w.covers() { // the cover tool does not read the overlay
				target = filepath.Join(w.View, name)
			} else {
				replace[filepath.Join(w.Dir, name)] = target
				// The compiler's errors must name the real file.
				marked = fmt.Appendf(nil, "//line %s:1:1\n%s", filepath.Join(w.Dir, name), textio.Decode(marked))
			}
			if err := os.WriteFile(target, marked, 0o644); err != nil {
				return err
			}
		}
		overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // strings always encode
		flag := "'-overlay=" + filepath.Join(w.dir, "overlay.json") + "'"
		w.Script = shell.RewriteVariable(w.Script, "GOFLAGS", func(value string) string { return shell.Quote(flag+" ") + value })
		w.Script = fmt.Sprintf(`export GOFLAGS=%s"$(go env GOFLAGS 2>/dev/null)"; %s`, shell.Quote(flag+" "), w.Script)
		return w.write("overlay.json", overlay)
	},
	// Where the overlay is honoured, no build reads the real file.
	unobserved: func(w *Watch, f *watched, _ events) bool { return !w.covers() && (w.readByTests(f) || f.read.after) },
}

// markedGo gives the versions to build, by path. That of a file which does not parse is nil.
func markedGo(w *Watch, files []*watched) map[string][]byte {
	if w.Record {
		return recordGo(w, files)
	}
	marked := map[string][]byte{}
	for _, f := range files {
		marked[f.Path] = markGo(f.New, f.lines, f.index, w.Nonce)
	}
	return marked
}

func (w *Watch) covers() bool {
	return slices.ContainsFunc(w.Steps, func(step shell.Step) bool {
		return slices.ContainsFunc(step.Args, func(arg string) bool { return strings.HasPrefix(arg, "-cover") || strings.HasPrefix(arg, "--coverp") })
	})
}

// markGo returns the source with a call before each changed statement, on the same lines; or nil if it does not parse.
func markGo(source []byte, lines []int, index int, nonce string) []byte {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	position := func(pos token.Pos) token.Position { return files.PositionFor(pos, false) }
	places, atInit := map[int]token.Pos{}, "loaded" // for each line, where its marker goes
	claim := func(node ast.Node, place token.Pos) {
		first, last := position(node.Pos()).Line, position(node.End()).Line
		from, _ := slices.BinarySearch(lines, first)
		for _, line := range lines[from:] {
			if line > last {
				break
			}
			// An inner statement takes over, but not on the line on which the outer one starts.
			if outer := places[line]; outer == token.NoPos || position(outer).Line < line {
				places[line] = place
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		var list []ast.Stmt
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil {
				claim(node, node.Body.Lbrace+1)
			}
		case *ast.BlockStmt:
			list = node.List
		case *ast.CaseClause:
			list = node.Body
		case *ast.CommClause:
			list = node.Body
		}
		for _, statement := range list {
			switch statement.(type) {
			case *ast.CaseClause, *ast.CommClause:
			default:
				claim(statement, statement.Pos())
			}
		}
		return true
	})
	for _, declaration := range file.Decls {
		if variables, ok := declaration.(*ast.GenDecl); ok && variables.Tok == token.VAR && slices.ContainsFunc(lines, func(line int) bool {
			return places[line] == token.NoPos && position(variables.Pos()).Line <= line && line <= position(variables.End()).Line
		}) {
			atInit = "executed"
		}
	}
	done := position(file.Name.End()).Offset
	marked := fmt.Appendf(nil, `%s; import _winnow_os "os"`, source[:done])
	for _, place := range slices.Compact(slices.Sorted(maps.Values(places))) {
		at := position(place).Offset
		marked, done = fmt.Appendf(marked, "%s_winnowReach%d();", source[done:at], index), at
	}
	return slices.Concat(marked, source[done:], []byte(strings.NewReplacer("§", fmt.Sprint(index), "¶", atInit, "¤", nonce).Replace(goNotes)))
}
