package syntax

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// respellings are what each grammar lacks. testdata/current.txtar has an example of every row.
var respellings = map[string][]respelling{
	"go":         {respellGo},
	"javascript": slices.Concat(scriptRespellings, jsxRespellings),
	"typescript": slices.Concat(scriptRespellings, typeScriptRespellings),
	"tsx":        slices.Concat(scriptRespellings, typeScriptRespellings, jsxRespellings),
	"python": {
		swap(`\b[rR]?([tT])[rR]?["']`, "f"),
		swap(`(?m)^[ \t]*except\s*(\*)[^:\n]*,`, " "),
		exceptLists,
		drop(`(?:[:|]|->)[ \t]*\w+(\[[^\[\]\n]*\])\[`), // an annotation with two subscripts
		typeParameterDefaults,
	},
	"java": {
		drop(`(?:\binstanceof\s|\bcase\s|[(,])\s*((?:\w+\.)+)[A-Z]\w*(?:<[^()]*>)?\(`), // a qualified record pattern
		drop(`\bcase\s+[\w.]+(?:\s+_|\s*\([^()]*\))((?:\s*,\s*[\w.]+(?:\s+_|\s*\([^()]*\)))+)`),
		drop(`(?:\bcase\s|[(,])\s*(final)\s+\w`),
		drop(`\bimport\s+(module)\s+\w`),
		asName(`(?m)(?:^|[;}])\s*(super|this)\s*\(`), // after other statements
		drop(`(@[\w.]+)\s*\.\.\.`),
	},
	"rust": {
		drop(`\b(unsafe)\s+(?:extern\s*(?:"[^"]*"\s*)?\{|static\b)`),
		drop(`\b(safe)\s+(?:fn|static)\b`),
		drop(`&(raw\s+(?:const|mut))\b`),
		drop(`(\+\s*use\s*<[^<>]*>)`),
		drop(`\b(async|for\s*<[^<>]*>)\s*(?:move\s*)?\|`),
		drop(`[{,|]\s*(\.\.=?)-?[\w':]+\s*(?:=>|\||if\b)`),
		drop(`[<,]\s*const\s+\w+\s*:\s*\w+\s*(=\s*(?:-?\w+|\{[^{}]*\}))\s*[,>]`),
		drop(`[<,]\s*(-)\d+\s*[,>]`),
		drop(`\$\w+:(?:expr|pat)(_2021|_param)\b`),
		drop(`[\s(\[{](~|\$)[\s)\]}]`), // in a macro's input
		drop(`[{(,]\s*(#\[[^\[\]]*\])\s*(?:ref\s+)?(?:mut\s+)?\w+\s*[,:})]`),
		drop(`[{,]\s*(\.\.)\s*\}\s*=[^=>]`),
		drop(`\b(where)\s*[{;]`),
		asName(`(?:\bwhere|,)\s*(\(\))\s*:`),
		asName(`\b(str)!`),
	},
}

var scriptRespellings = []respelling{
	drop(`\b(?:from|import)\s*["'][^"'\n]*["']\s*((?:with|assert)\s*\{[^{}]*\})`),
	drop(`\bimport\s+(defer)\s*\*`),
	swap(`\b(using)[ \t]+[\w$]+\s*(?:[=:]|of\b)`, "const"),
	drop(`\b(await)\s+const\b`), // what the row above left of `await using`
	asName(`@(\((?:[^()\n]|\([^()\n]*\))*\))`),
	drop(`\b(accessor)[ \t]+[#\w$]`),
	asName(`\b(accessor|abstract|using|unique)\s*[?!]?[:=;,.)]`),
}

var jsxRespellings = []respelling{
	swap(`[^&](&)[^&]`, "|"), // in text or an attribute, where it begins no entity
}

// The grammar reads `await f<Map<A, B>>(c)` as two comparisons, and finds no error.
var awaitedNesting = drop(`\bawait\s+[\w$.#?]+<[\w$.]+(<[^\n();]*,[^\n();]*>)>\(`)

var typeScriptRespellings = []respelling{
	drop(`\bexport\s+(type)\s*\*`),
	drop(`\bexport\s+import\s+(type)\s+[\w$]+\s*=`),
	drop(`[<,]\s*(?:const\s+)?(in\s+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b)`),
	asName(`\b(import\(["'][^"'\n]*["'](?:,[^()\n]*)?\))\.[A-Z]`),
	asName(`\btypeof\s+(import\(["'][^"'\n]*["']\))`),
	drop(`\babstract\s+(override)\s`),
	drop(`\bdefault\s+(abstract)\s+class\s*(?:\{|extends\b)`),
	asName(`(?m)^\s*(in|instanceof)\??[:(]`),
	asName(`[{;,]\s*(readonly)\?:`),
	asName(`[\[,]\s*(?:\.\.\.)?(any|boolean|never|number|object|string|symbol|unknown)\??:`), // a tuple's label
	drop(`[{;\n]\s*(static)\s+(?:readonly\s+)?\[\w+\s*:`),
	drop(`[{,]\s*(type)\s+as\s*[,}]`),
	drop(`@[\w$.]+(!)`),
	asName(`\bexport\s+default\s+(function\s*(?:<[^()\n]*>)?\([^\n]*\):[^{};\n]*);`), // a signature without a name
	drop(`\](\?)\s+:`),
	asName(`(\$?\\[{}])`),         // an escape in a template type
	drop(`(?m)^\s*(global)\s*\{`), // inside a module's declaration
	genericSignatures,
}

// genericSignatures puts a semicolon before a generic call signature that only a line break parts from the member above.
func genericSignatures(text []byte, within []span) {
	for _, s := range within {
		afterMember := false
		for line := range bytes.Lines(text[s.start:s.end]) {
			code := bytes.TrimSpace(line)
			if len(code) == 0 || code[0] == '*' || bytes.HasPrefix(code, []byte("//")) || bytes.HasPrefix(code, []byte("/*")) {
				continue
			}
			if at := bytes.IndexByte(line, '<'); code[0] == '<' && at > 0 && afterMember {
				line[at-1] = ';'
			}
			afterMember = bytes.IndexByte([]byte("{([<,;:=|&?"), code[len(code)-1]) < 0 && !bytes.HasSuffix(code, []byte("=>"))
		}
	}
}

// exceptLists reads `except A, B, C:` as one expression.
var exceptLists = eachGroup(`(?m)^[ \t]*except\s+([\w.]+(?:\s*,\s*[\w.]+)+)\s*:`, func(list []byte) {
	copy(list, bytes.ReplaceAll(list, []byte(","), []byte("|")))
})

var typeParameters = lazy.Regexp(`\b(?:def|class|type)[ \t]+\w+[ \t]*\[`)

// typeParameterDefaults reads `[T = int]` as the bound `[T : int]`.
func typeParameterDefaults(text []byte, within []span) {
	for _, at := range typeParameters().FindAllIndex(text, -1) {
		depth, inDefault := 1, false
		for i := at[1]; i < len(text) && depth > 0; i++ {
			switch c := text[i]; {
			case c == '[' || c == '(' || c == '{':
				depth++
			case c == ']' || c == ')' || c == '}':
				depth--
			case depth > 1:
			case c == '=' && isWithin(within, i):
				text[i], inDefault = ':', true
			case c == '*' && inDefault:
				text[i] = ' '
			case c == ',':
				inDefault = false
			}
		}
	}
}

// respellGo asks Go's own parser for the generic aliases, and for the calls of new or make that start with a value.
func respellGo(text []byte, _ []span) {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "", text, parser.SkipObjectResolution) // a broken file has a partial tree
	offset := files.File(file.FileStart).Offset
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			if node.TypeParams != nil && node.Assign.IsValid() {
				text[offset(node.Assign)] = ' '
			}
		case *ast.CallExpr:
			name, _ := node.Fun.(*ast.Ident)
			if name != nil && (name.Name == "new" || name.Name == "make") && len(node.Args) > 0 && !mayBeGoType(node.Args[0]) {
				text[offset(name.Pos())] = '_'
			}
		}
	}
}

func mayBeGoType(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident, *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.StructType, *ast.InterfaceType, *ast.IndexListExpr:
		return true
	case *ast.SelectorExpr:
		_, isQualified := e.X.(*ast.Ident)
		return isQualified
	case *ast.StarExpr:
		return mayBeGoType(e.X)
	case *ast.ParenExpr:
		return mayBeGoType(e.X)
	case *ast.IndexExpr:
		return mayBeGoType(e.X) && mayBeGoType(e.Index)
	}
	return false
}
