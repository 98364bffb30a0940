package syntax

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

func TestPrivateLayout(t *testing.T) {
	if first := reflect.TypeFor[sitter.Node]().Field(0); first.Offset != 0 || first.Type.Size() != cNodeSize ||
		!strings.Contains(first.Type.Name(), "TSNode") {
		t.Errorf("sitter.Node starts with %v, not with the C node", first.Type)
	}
	if lang := reflect.TypeFor[sitter.Language](); lang.NumField() != 1 || lang.Field(0).Type.Kind() != reflect.UnsafePointer {
		t.Error("sitter.Language is no longer just a C pointer")
	}
	if unsafe.Sizeof(record{}) != cRecordSize {
		t.Error("the Go and C records differ in size")
	}
}

// The flat tree of every case must be the tree that the binding's own cursor sees.
func TestTreeMatchesBinding(t *testing.T) {
	clean := map[*Language]bool{}
	for _, p := range readPairs(t) {
		lang := LanguageOf(p.Path)
		if lang == nil || lang.load == nil {
			continue
		}
		tree, err := Parse(lang, []byte(p.A))
		if err != nil {
			t.Fatalf("%s: %v", p.Name, err)
		}
		clean[lang] = clean[lang] || !tree.Root().HasError()
		root, err := sitter.ParseCtx(t.Context(), []byte(p.A), lang.load())
		if err != nil {
			t.Fatal(err)
		}
		cursor := sitter.NewTreeCursor(root)
		compareNode(t, p.Name, tree.Root(), cursor)
		cursor.Close()
	}
	for _, lang := range languages {
		if lang.load != nil && !clean[lang] {
			t.Errorf("no case parses cleanly as %s", lang.Name)
		}
	}
}

func compareNode(t *testing.T, name string, n Node, cursor *sitter.TreeCursor) {
	t.Helper()
	theirs := cursor.CurrentNode()
	got := fmt.Sprint(n.Kind(), n.Field(), n.Start(), n.End(), n.IsNamed(), n.IsMissing(), n.IsExtra(), n.IsError())
	want := fmt.Sprint(theirs.Type(), cursor.CurrentFieldName(), theirs.StartByte(), theirs.EndByte(),
		theirs.IsNamed(), theirs.IsMissing(), theirs.IsExtra(), theirs.IsError())
	if got != want || len(slices.Collect(n.Children())) != int(theirs.ChildCount()) {
		t.Fatalf("%s: node is %s, want %s with %d children", name, got, want, theirs.ChildCount())
	}
	if !cursor.GoToFirstChild() {
		return
	}
	for child := n.FirstChild(); child.Exists(); child = child.NextSibling() {
		if child.Parent() != n {
			t.Fatalf("%s: %s has the wrong parent", name, child.Kind())
		}
		compareNode(t, name, child, cursor)
		cursor.GoToNextSibling()
	}
	cursor.GoToParent()
}

func TestLanguageOf(t *testing.T) {
	for path, want := range map[string]string{
		"a/b.py": "python", "a.test.mjs": "javascript", "a.d.ts": "typescript", "x/Dockerfile": "dockerfile",
		"a.json": "json", "README.md": "", "a.py/Makefile": "", "": "",
	} {
		got := ""
		if lang := LanguageOf(path); lang != nil {
			got = lang.Name
		}
		if got != want {
			t.Errorf("LanguageOf(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct {
		path, src string
		want      error
	}{
		{"a.txt", "a", ErrNoGrammar},
		{"a.json", "1", ErrNoGrammar},
		{"a.py", "a\x00", ErrBinary},
		{"a.py", strings.Repeat("\n", MaxSize+1), ErrTooLarge},
		{"a.kt", "val a = " + strings.Repeat(`"${`, 1500), ErrTooComplex},
		{"a.rb", "a = <<" + strings.Repeat("A", 300) + "\n", ErrTooComplex},
		{"a.rb", "a = <<'A\n" + strings.Repeat("b\n", 200), ErrTooComplex},
		{"a.sh", strings.Repeat("cat <<AB ", 200), ErrTooComplex},
		{"a.yaml", strings.Repeat("- ", 600), ErrTooComplex},
		{"a.kt", strings.Repeat("val a = \"${b}\"\n", 1500), nil},
		{"a.rb", strings.Repeat("a << f(<<~A)\n  b\n  A\n", 500), nil},
		{"a.sh", strings.Repeat("cat << 'A' <<< b\nb\nA\n", 500), nil},
	} {
		if _, err := Parse(LanguageOf(c.path), []byte(c.src)); !errors.Is(err, c.want) {
			t.Errorf("%s %.20q: got %v, want %v", c.path, c.src, err, c.want)
		}
	}
}

func TestParserIsCleanAfterTimeout(t *testing.T) {
	lang := LanguageOf("a.py")
	for range 5 {
		if _, err := parseWithin(time.Microsecond, lang, []byte(strings.Repeat("a = f(1)\n", 50_000))); !errors.Is(err, ErrTimeout) {
			t.Fatalf("got %v, want a timeout", err)
		}
		tree, err := Parse(lang, []byte("b\n"))
		if err != nil || tree.Root().End() != 2 {
			t.Fatalf("the next parse went wrong: %v", err)
		}
	}
}

func TestDeepFiles(t *testing.T) {
	const depth = 50_000
	nested := strings.Repeat("(", depth) + "a" + strings.Repeat(")", depth)
	for path, src := range map[string]string{"a.py": "x = " + nested, "a.js": "x = " + nested} {
		tree, err := Parse(LanguageOf(path), []byte(src))
		if err != nil || len(tree.records) < 3*depth {
			t.Fatalf("%s was not parsed in full: %v", path, err)
		}
		if !Normalize(path, []byte(src)).Exact {
			t.Errorf("%s should be keyed by its bytes", path)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	pairs := readPairs(t)
	digests := make([][][32]byte, 4)
	var group sync.WaitGroup
	for i := range digests {
		group.Go(func() {
			for _, p := range pairs {
				digests[i] = append(digests[i], Normalize(p.Path, []byte(p.A)).Digest)
			}
		})
	}
	group.Wait()
	for _, other := range digests[1:] {
		if !slices.Equal(digests[0], other) {
			t.Fatal("goroutines disagree about digests")
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		path, src string
		want      []Position
	}{
		{"a.py", "\uFEFFx = 1\r\n", nil},
		{"a.go", "package a\ntype A int", nil},
		{"a.c", "int a;\r\nchar *b = \"é\"\r\n", []Position{{2, 14}}},
		{"a.js", "a;\n) b;\nc; ) d;\n", []Position{{2, 1}, {3, 4}}},
		{"a.json", "\uFEFF{}", nil},
		{"a.json", "{\n \"a\": 1,\n}", []Position{{3, 1}}},
		{"a.json", "", []Position{{1, 1}}},
	} {
		if got, err := Errors(c.path, []byte(c.src)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, %v, want %v", c.src, got, err, c.want)
		}
	}
	if _, err := Errors("a.txt", nil); !errors.Is(err, ErrNoGrammar) {
		t.Errorf("got %v for an unknown language", err)
	}
}
