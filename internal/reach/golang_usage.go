package reach

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// goUsageNotes ends a recorded file. The variable changes whenever a test begins or ends, which is all that the
// packages of one program can share. It goes through syscall, since os would log each look for the test cache.
const goUsageNotes = goNoting + `
var _winnowTurns§ struct {
	_winnow_sync.Mutex
	of map[string]string
}

func _winnowUse§(kind, detail string) {
	_winnowNote§(kind + " " + _winnow_strconv.Itoa(_winnow_os.Getpid()) + " " + detail)
}

func _winnowReach§(line string) {
	turn, _ := _winnow_syscall.Getenv("WINNOW_TURN")
	_winnowTurns§.Lock()
	defer _winnowTurns§.Unlock()
	if last, ran := _winnowTurns§.of[line]; !ran || last != turn {
		if _winnowTurns§.of == nil {
			_winnowTurns§.of = map[string]string{}
		}
		_winnowTurns§.of[line] = turn
		_winnowUse§("ran §", line)
	}
}

func _winnowTest§(name string) func() {
	own := _winnow_strconv.Itoa(_winnow_os.Getpid()) + " "
	if turn, _ := _winnow_syscall.Getenv("WINNOW_TURN"); turn != "" && (len(turn) < len(own) || turn[:len(own)] != own) {
		return func() {} // another test has started this program
	}
	turn := func(kind string) {
		_winnowUse§(kind+" -1", name)
		_ = _winnow_syscall.Setenv("WINNOW_TURN", own+kind+name)
	}
	turn("begin")
	return func() { turn("end") }
}

func init() { _winnowUse§("¶", "") }
`

const goUsageImports = `; import (_winnow_os "os"; _winnow_strconv "strconv"; _winnow_sync "sync"; _winnow_syscall "syscall")`

var goTestName = lazy.Regexp(`^(Test|Fuzz|Example)(\P{Ll}|$)`)

// recordGo returns, by path, the files with a marker in each of their functions, and the tree's tests with one in each.
func recordGo(w *Watch, files []*watched) map[string][]byte {
	marked := map[string][]byte{}
	for _, f := range files {
		marked[f.Path] = prefixBodies(f.New, f.index, fmt.Sprint("marked ", f.index), func(_ *ast.FuncDecl, line int) string {
			if !slices.Contains(f.Places, strconv.Itoa(line)) {
				return ""
			}
			return fmt.Sprintf(`_winnowReach%d("%d");`, f.index, line)
		})
	}
	packages, index := map[string]string{}, len(w.files) // import paths, by folder
	_ = fs.WalkDir(w.Tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
		case entry.IsDir() && name != "." && (base[0] == '.' || slices.Contains([]string{"testdata", "vendor", "node_modules"}, base)):
			return fs.SkipDir
		case entry.IsDir():
			manifest, _ := fs.ReadFile(w.Tree, path.Join(name, "go.mod"))
			packages[name] = cmp.Or(modfile.ModulePath(manifest), path.Join(packages[path.Dir(name)], base))
		case strings.HasSuffix(name, "_test.go") && marked[name] == nil:
			source, _ := fs.ReadFile(w.Tree, name)
			index++
			marked[name] = markGoTests(source, index, packages[path.Dir(name)])
		}
		return nil //nolint:nilerr // what cannot be read goes unheard, and so is never left out
	})
	return marked
}

func markGoTests(source []byte, index int, importPath string) []byte {
	return prefixBodies(source, index, "born -1", func(f *ast.FuncDecl, _ int) string {
		if f.Recv != nil || f.Name.Name == "TestMain" || !goTestName().MatchString(f.Name.Name) {
			return ""
		}
		begin := fmt.Sprintf("_winnowTest%d(%q)", index, importPath+"::"+f.Name.Name)
		if params := f.Type.Params.List; len(params) == 1 && len(params[0].Names) == 1 && params[0].Names[0].Name != "_" {
			return fmt.Sprintf("%s.Cleanup(%s);", params[0].Names[0].Name, begin) // which waits for parallel subtests
		}
		return "defer " + begin + "();"
	})
}

// prefixBodies starts each function with some code, on the same line. It returns nil if the source does not parse.
func prefixBodies(source []byte, index int, atInit string, code func(f *ast.FuncDecl, line int) string) []byte {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	done := files.PositionFor(file.Name.End(), false).Offset
	marked := slices.Concat(source[:done], []byte(goUsageImports))
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			at := files.PositionFor(f.Body.Lbrace, false).Offset + 1
			marked, done = fmt.Appendf(marked, "%s%s", source[done:at], code(f, files.PositionFor(f.Pos(), false).Line)), at
		}
	}
	return slices.Concat(marked, source[done:], []byte(strings.NewReplacer("§", fmt.Sprint(index), "¶", atInit).Replace(goUsageNotes)))
}
