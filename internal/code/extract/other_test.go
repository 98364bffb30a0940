package extract

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

var updateOthers = flag.Bool("update-others", false, "rewrite testdata/others.txtar")

func otherSamples(t testing.TB) (samples []txtar.File) {
	t.Helper()
	names, _ := filepath.Glob("testdata/others/*")
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, txtar.File{Name: filepath.Base(name), Data: source})
	}
	return samples
}

func readOther(t *testing.T, name, source string) *facts.File {
	t.Helper()
	file, err := BuiltIn().Of(name).Read([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	checkSound(t, file, []byte(source))
	return file
}

func qualifiedNames(file *facts.File) (names []string) {
	for _, s := range file.Symbols {
		names = append(names, s.Qualified)
	}
	return names
}

func listFacts(file *facts.File, source []byte) string {
	var text strings.Builder
	for _, s := range file.Symbols {
		fmt.Fprintf(&text, "%d-%d %s %s | %s", s.StartLine, s.EndLine, s.Kind, s.Qualified, s.Signature)
		if s.Shape != nil && s.Shape.Children > 0 {
			text.WriteString(strings.TrimRight(fmt.Sprintf(" | %d %s", s.Shape.Children, s.Shape.Uniformity), " "))
		}
		if doc := s.Doc.In(source); len(doc) > 0 {
			fmt.Fprintf(&text, " | doc: %s", bytes.Join(bytes.Fields(doc), []byte(" ")))
		}
		text.WriteString("\n")
	}
	for _, i := range file.Imports {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprint(i.Line, " ", i.Form, " ", i.Module, " ", i.Name, " ", i.Alias)))
	}
	for _, ref := range file.Refs {
		fmt.Fprintf(&text, "%d %s %s", ref.Line, ref.Role, ref.Name)
		text.WriteString(map[facts.Form]string{facts.OfSymbol: " (here)", facts.OfImport: " (imported)", facts.SelfIn: " (self)", facts.SuperIn: " (super)"}[ref.From.Form] + "\n")
	}
	if len(file.ErrorLines) > 0 {
		fmt.Fprintln(&text, "errors", file.ErrorLines)
	}
	return text.String()
}

func TestOtherLanguages(t *testing.T) {
	got, sampled := &txtar.Archive{}, map[string]bool{"hcl": true} // terraform's reader
	for _, sample := range otherSamples(t) {
		listing := listFacts(readOther(t, sample.Name, string(sample.Data)), sample.Data)
		got.Files, sampled[BuiltIn().Of(sample.Name).Name] = append(got.Files, txtar.File{Name: sample.Name, Data: []byte(listing)}), true

		windows := strings.ReplaceAll(string(sample.Data), "\n", "\r\n")
		if diff := cmp.Diff(listing, listFacts(readOther(t, sample.Name, windows), []byte(windows))); diff != "" {
			t.Errorf("%s reads otherwise with CRLF:\n%s", sample.Name, diff)
		}
	}
	for _, lang := range otherLanguages() {
		if !sampled[lang.Name] {
			t.Errorf("%s has no sample", lang.Name)
		}
	}
	if *updateOthers {
		if err := os.WriteFile("testdata/others.txtar", txtar.Format(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile("testdata/others.txtar")
	if diff := cmp.Diff(string(want), string(txtar.Format(got))); diff != "" {
		t.Error(diff)
	}
}

func TestEveryLanguageReadsItsProbe(t *testing.T) {
	for _, lang := range BuiltIn().Languages() {
		if err := lang.Probe(); err != nil {
			t.Errorf("%s: %v", lang.Name, err)
		}
	}
}

func TestSymbolsAroundAnErrorAreKept(t *testing.T) {
	for name, source := range map[string]string{
		"a.json":    "{\"before\": 1,\n<<<<<<< HEAD\n\"x\": \"open\n\"after\": 2}",
		"a.yaml":    "before: 1\nx: [\n\ty\nafter: 2\n",
		"a.toml":    "before = 1\nx = = 2\nafter = 2\n",
		"a.xml":     "<before/><x =></y><after/>",
		"a.lua":     "function before() end\nlocal x <const> = 7 // 2\nfunction after() end\n",
		"a.rb":      "def before\nend\nx = [1, (\ndef after\nend\n",
		"a.php":     "<?php\nfunction before() {}\nclass A { public int $x { get => 1; } }\nfunction after() {}\n",
		"a.kt":      "fun before() {}\nval x = (((\nfun after() {}\n",
		"a.swift":   "func before() {}\nlet x = ]]\nfunc after() {}\n",
		"a.scala":   "def before = 1\nval x = (((\ndef after = 1\n",
		"a.zsh":     "before() {\n  local w=(${(s: :)line})\n}\nfor f (*.zsh(N)) source $f\nafter() { true; }\n",
		"a.pl":      "sub before { if ( \nsub after { 1 }\n",
		"a.R":       "before <- function() 1\n)\nafter <- function() 2\n",
		"a.css":     "before { content: \"open\n}\n}\nafter { top: 0 }\n",
		"a.sql":     "CREATE TABLE before (a INT;\nCREATE TABLE after (b INT);\n",
		"a.graphql": "scalar before\n???\nscalar after\n",
		"a.proto":   "message before { int32 a = 1;\nmessage after {}\n",
		"a.tf":      "before = 1\nx = = {\nafter = 2\n",
	} {
		file := readOther(t, name, source)
		if names := qualifiedNames(file); !slices.Contains(names, "before") || !slices.Contains(names, "after") || len(file.ErrorLines) == 0 {
			t.Errorf("%s has %q, with errors on lines %v", name, names, file.ErrorLines)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, source := range map[string]string{
		"A.CSV":  "a,b\r1,2\r",
		"b.csv":  "sep=;\na;b\n1,5;2,5\n",
		"a.tsv":  "a\tb\nx, y\t2\n",
		"a.md":   "# a\r\r# b\r",
		"a.json": "```json\n{\"a\": 1, \"b\": 2}\n```\n",
	} {
		if names := qualifiedNames(readOther(t, name, source)); !slices.Equal(names, []string{"a", "b"}) {
			t.Errorf("%s has %q", name, names)
		}
	}
}

func TestKeyLimitsDropTheDeepestAndCountThem(t *testing.T) {
	var source strings.Builder
	for i := range maxKeys - 1 {
		fmt.Fprintf(&source, "k%d: {inner: 1}\n", i)
	}
	file := readOther(t, "a.yaml", source.String()+"last: ["+strings.Repeat("1,", maxElements+1)+"]\n")
	last := file.Symbols[len(file.Symbols)-1]
	if len(file.Symbols) != maxKeys || file.Omitted != maxKeys-1 || *last.Shape != (facts.Shape{Children: maxElements + 1, Uniformity: "unverified"}) {
		t.Errorf("%d keys, %d omitted, the last %+v", len(file.Symbols), file.Omitted, last.Shape)
	}
}

// JSON is YAML too, so both readers must find the keys and the values that encoding/json wrote.
func TestKeysAgreeWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want := map[string]string{}
		var grow func(path string, depth int) map[string]any
		grow = func(path string, depth int) map[string]any {
			object := map[string]any{}
			for _, i := range random.Perm(5)[:random.IntN(5)] {
				key := []string{"a", "é\"", "b c", "}", "//"}[i]
				if object[key] = []any{1.5, "x\\\"],", nil, true, []int{1, 2}}[random.IntN(5)]; depth < 3 && random.IntN(2) == 0 {
					object[key] = grow(path+key+".", depth+1)
				}
				text, _ := json.Marshal(map[string]any{key: object[key]})
				want[path+key] = string(text[1 : len(text)-1])
			}
			return object
		}
		source, _ := json.Marshal(grow("", 0))
		for _, name := range []string{"a.json", "a.yaml"} {
			got := map[string]string{}
			for _, s := range readOther(t, name, string(source)).Symbols {
				got[s.Qualified] = string(s.Span.In(source))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s: %s\n%s", name, source, diff)
			}
		}
	}
}

// checkSound holds what the users of facts rely on.
func checkSound(t *testing.T, file *facts.File, source []byte) {
	t.Helper()
	inText := func(s facts.Span) bool { return 0 <= s.Start && s.Start <= s.End && int(s.End) <= len(source) }
	for i, s := range file.Symbols {
		if !inText(s.Span) || !inText(s.Body) || !inText(s.Doc) || s.Parent < facts.Top || int(s.Parent) >= i || s.StartLine < 1 || s.EndLine < s.StartLine || s.EndLine > file.Lines {
			t.Fatalf("%s: unsound symbol %+v in %.2000q", file.Language, s, source)
		}
	}
	for _, ref := range file.Refs {
		limit := len(file.Symbols)
		switch {
		case namesRef(ref.From):
			limit = len(file.Refs)
		case ref.From.Form == facts.OfImport:
			limit = len(file.Imports)
		case ref.From.Form.IsCompound():
			limit = len(file.Compounds)
		}
		if int(ref.Within) >= len(file.Symbols) || ref.From.Index > 0 && int(ref.From.Index) >= limit {
			t.Fatalf("%s: unsound reference %+v in %.2000q", file.Language, ref, source)
		}
	}
}

func readIfPossible(t *testing.T, lang *Language, source []byte) {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s panics on %.2000q", lang.Name, source)
			panic(cause)
		}
	}()
	if file, err := lang.Read(source); err == nil {
		checkSound(t, file, source)
	}
}

func TestDamagedFilesGiveSoundFacts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, sample := range otherSamples(t) {
		lang, rounds := BuiltIn().Of(sample.Name), 600
		if strings.HasPrefix(lang.Parser, "tree-sitter") {
			rounds = 30
		}
		for range rounds {
			source := slices.Clone(sample.Data)
			for range 1 + random.IntN(4) {
				at, from := random.IntN(len(source)+1), random.IntN(len(sample.Data))
				switch random.IntN(4) {
				case 0:
					source = source[:at]
				case 1:
					source = slices.Delete(source, at, min(len(source), at+random.IntN(12)))
				case 2:
					source = slices.Insert(source, at, sample.Data[from:min(len(sample.Data), from+random.IntN(20))]...)
				default:
					const marks = "{}[]()<>\"'`\\#*-:;,\n\r\t\xff"
					source = slices.Insert(source, at, marks[random.IntN(len(marks))])
				}
			}
			readIfPossible(t, lang, source)
		}
	}
}

func FuzzRead(f *testing.F) {
	languages := BuiltIn().Languages()
	for i, lang := range languages {
		f.Add(uint8(i), []byte(lang.snippet()))
	}
	for _, sample := range otherSamples(f) {
		f.Add(uint8(slices.Index(languages, BuiltIn().Of(sample.Name))), sample.Data)
	}
	f.Fuzz(func(t *testing.T, language uint8, source []byte) {
		readIfPossible(t, languages[int(language)%len(languages)], source)
	})
}
