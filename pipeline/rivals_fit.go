package pipeline

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/sandbox"
)

// loadableWithout lets test files load or build without some names, so that their tests which need none of them still judge.
func loadableWithout(files []sandbox.File, names map[string]bool) []sandbox.File {
	files = slices.Clone(files)
	for i, f := range files {
		switch source := string(f.Content); {
		case !judge.Uses(source, names):
		case strings.HasSuffix(f.Path, ".py"):
			files[i].Content = []byte(withOptionalImports(source, names))
		case strings.HasSuffix(f.Path, "_test.go"):
			files[i].Content = []byte(withoutFunctionsUsing(source, names))
		}
	}
	return files
}

var (
	pythonImport     = lazy.Regexp(`(?m)^((?:from +[\w.]+ +)?import) +(\([^)]*\)|[\w., ]+)[ \t]*(?:#.*)?\r?$`)
	pythonDefinition = lazy.Regexp(`(?m)^(?:def|class|async def) |\z`)
	pythonComment    = lazy.Regexp(`#.*`)
)

func withOptionalImports(source string, names map[string]bool) string {
	head := pythonDefinition().FindStringIndex(source)[0]
	return pythonImport().ReplaceAllStringFunc(source[:head], func(statement string) string {
		if !judge.Uses(statement, names) || slices.Contains(strings.Fields(statement), "as") { // an alias hides who uses it
			return statement
		}
		m, optional := pythonImport().FindStringSubmatch(statement), ""
		for item := range strings.SplitSeq(strings.Trim(pythonComment().ReplaceAllString(m[2], ""), "()"), ",") {
			if item = strings.Join(strings.Fields(item), " "); item != "" {
				optional += "try: " + m[1] + " " + item + "\nexcept ImportError: pass\n"
			}
		}
		return optional
	}) + source[head:]
}

func withoutFunctionsUsing(source string, names map[string]bool) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return source
	}
	offset := func(at token.Pos) int { return int(at - file.FileStart) }
	var kept, dropped strings.Builder
	end := 0
	for _, declaration := range file.Decls {
		from, to := offset(declaration.Pos()), offset(declaration.End())
		if _, isFunction := declaration.(*ast.FuncDecl); isFunction && judge.Uses(source[from:to], names) {
			kept.WriteString(source[end:from])
			dropped.WriteString(source[from:to])
			end = to
		}
	}
	source = kept.String() + source[end:]
	for _, imported := range slices.Backward(file.Imports) { // an unused one is an error
		name := path.Base(strings.Trim(imported.Path.Value, `"`))
		if imported.Name != nil {
			name = imported.Name.Name
		}
		if strings.Contains(dropped.String(), name+".") && !strings.Contains(source, name+".") {
			source = source[:offset(imported.Pos())] + "_ " + source[offset(imported.Path.Pos()):]
		}
	}
	return source
}
