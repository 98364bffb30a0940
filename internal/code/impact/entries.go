package impact

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// entries knows what runs, or may be used, without a reference from the repository's code.
type entries struct {
	*Analysis
	libraries  map[*index.File]bool
	reexported map[graph.Symbol]bool
	programs   map[product]bool // those that have a main function
}

func (a *Analysis) newEntries() *entries {
	e := &entries{Analysis: a, libraries: map[*index.File]bool{}, reexported: map[graph.Symbol]bool{}, programs: map[product]bool{}}
	for _, s := range slices.Concat(a.g.Named("main"), a.g.Named("Main")) {
		if s.Facts().Kind.IsFunction() && !a.IsTest(s.File) {
			e.programs[e.productOf(s.File)] = true
		}
	}
	for _, f := range a.g.Code() {
		if e.libraries[f] = e.isLibrary(f); !e.libraries[f] {
			continue
		}
		for i, imported := range f.Facts().Imports {
			listed := slices.ContainsFunc(f.Facts().Exports, func(export facts.Export) bool { return export.Name == imported.Alias })
			if imported.Within == facts.Top && (listed || path.Base(f.Path) == "__init__.py") {
				e.reexport(a.g.Imported(f, i), imported.Name == "*")
			}
		}
	}
	return e
}

func (e *entries) reexport(t graph.Target, whole bool) {
	for _, s := range t.Meanings() {
		e.reexported[s] = true
	}
	if whole && t.Status == graph.InModule {
		for _, f := range t.Module.Files {
			for s := range graph.Symbols(f) {
				e.reexported[s] = s.Facts().Traits.Has(facts.Exported)
			}
		}
	}
}

// isLibrary reports whether code outside the repository may import a file.
func (e *entries) isLibrary(f *index.File) bool {
	switch f.Language.Family {
	case "go":
		return f.Facts().Package != "main" && !strings.Contains("/"+f.Path, "/internal/")
	case "python":
		name := strings.TrimSuffix(f.Path, "__init__.py")
		isModule := e.g.Tests.InPackage(f.Path) || path.Dir(f.Path) == "." || path.Base(path.Dir(f.Path)) == "src"
		return isModule && !strings.Contains("/"+name, "/_") && e.above(f, "pyproject.toml", "setup.py", "setup.cfg") != nil
	case "script":
		return isPublished(e.above(f, "package.json"))
	case "rust":
		return e.above(f, "lib.rs") != nil
	}
	return !e.programs[e.productOf(f)]
}

// A product is the code of one family that is built together. A program beside a library does not make a program of that.
type product struct {
	family string
	build  *index.File
	sample bool
}

func (e *entries) productOf(f *index.File) product {
	isSample := slices.ContainsFunc(strings.Split(strings.ToLower(path.Dir(f.Path)), "/"), func(folder string) bool {
		return slices.Contains([]string{"example", "examples", "samples", "demos", "bench", "benchmarks", "fuzz"}, folder)
	})
	return product{f.Language.Family, e.above(f, "pom.xml", "build.gradle", "build.gradle.kts", "build.sbt"), isSample}
}

// above finds the nearest file with one of the names in the folders that hold f.
func (e *entries) above(f *index.File, names ...string) *index.File {
	for folder := f.Path; folder != "."; {
		folder = path.Dir(folder)
		for _, name := range names {
			if found := e.g.File(path.Join(folder, name)); found != nil {
				return found
			}
		}
	}
	return nil
}

func isPublished(manifest *index.File) bool {
	if manifest == nil {
		return false
	}
	source, _ := manifest.Source()
	var fields struct{ Main, Module, Exports, Types json.RawMessage }
	// One that cannot be read may be a library's, and it is safer to say so.
	return json.Unmarshal(source, &fields) != nil || len(fields.Main)+len(fields.Module)+len(fields.Exports)+len(fields.Types) > 0
}

// isEntry reports whether the language, a decorator or the repository's settings have s run. A member still needs a live type.
func (e *entries) isEntry(s graph.Symbol) bool {
	if s.IsTop() {
		return true
	}
	d := s.Facts()
	if followsHolder(s) {
		return false
	}
	if d.Traits.Has(facts.Entry|facts.Decorated) || d.Name == "_" || d.Name == "main" && d.Parent == facts.Top || holdsMain(s) {
		return true
	}
	if owner, ok := e.g.OwnerOf(s); ok && (s.Constructs(owner) || owner.IsInterface() || d.Traits.Has(facts.Overrides) && len(e.g.Overridden(s)) == 0) {
		return true
	}
	globs := e.g.Config.EntryPoints
	return len(globs) > 0 && slices.ContainsFunc([]string{"", "::" + d.Name, "::" + d.Qualified}, func(name string) bool { return config.Matches(globs, s.File.Path+name) })
}

func holdsMain(s graph.Symbol) bool {
	return s.Facts().Kind.IsType() && slices.ContainsFunc(withInner(s), func(member graph.Symbol) bool {
		return strings.EqualFold(member.Facts().Name, "main") && member.Facts().Traits.Has(facts.Static)
	})
}

// isAPI reports whether a library offers s. A public member counts as soon as its type is alive, since a value of it may get out.
func (e *entries) isAPI(s graph.Symbol) bool {
	if s.IsTop() || followsHolder(s) {
		return false
	}
	d := s.Facts()
	listed := slices.ContainsFunc(s.File.Facts().Exports, func(export facts.Export) bool { return export.Name == d.Qualified })
	inHeader := s.File.Language.Family == "c" && d.Parent == facts.Top && strings.HasPrefix(path.Ext(s.File.Path), ".h") // static or not
	if owner, ok := e.g.OwnerOf(s); ok && e.reexported[owner] {
		return d.Traits.Has(facts.Exported)
	}
	return e.reexported[s] || e.libraries[s.File] && (d.Traits.Has(facts.Exported) || listed || inHeader)
}

func isTestName(s graph.Symbol) bool {
	name := strings.ToLower(s.Facts().Name)
	return strings.HasSuffix(name, "test") || strings.HasSuffix(name, "tests") || slices.ContainsFunc(
		[]string{"test", "setup", "teardown", "pytest", "benchmark", "example", "fuzz"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// doubt says how s may be used without a reference, or is "".
func (e *entries) doubt(s graph.Symbol, quoted *quotedNames) string {
	if s.IsTop() || followsHolder(s) {
		return ""
	}
	d, file := s.Facts(), s.File.Facts()
	owner, isMember := e.g.OwnerOf(s)
	if importer := e.idleImporter(s); importer != nil {
		return importer.Path + " imports it without using it"
	}
	switch {
	case quoted.names[d.Name] || quoted.startOf(d.Name):
		return "a string or a file of settings has its name"
	case len(file.ErrorLines) > 0:
		return "its file has syntax errors"
	case s.File.Language.Family == "script" && (strings.HasSuffix(s.File.Path, ".d.ts") || d.Kind == facts.Interface && d.Parent != facts.Top):
		return "it may add to a declaration elsewhere"
	case isMember && s.File.Language.Family == "go" && d.Traits.Has(facts.Exported):
		return "it may implement an interface from outside the repository"
	case isMember && !e.isWhole(owner):
		return "a base from outside the repository may call it"
	case !isMember && d.Kind.IsType() && s.File.Language.Family == "python" && !e.isWhole(s) && d.Traits.Has(facts.Exported):
		return "a base from outside the repository may register it"
	case !isMember && e.isLoadedByName(s):
		return "nothing imports its file, which a framework may load by its path"
	}
	return ""
}

// idleImporter finds a file that only passes s on, and would no longer load without it.
func (e *entries) idleImporter(s graph.Symbol) *index.File {
	for use := range e.edges.In(s) {
		if f := use.From.File; use.Role == facts.Imports && f != s.File && !e.hasUser(s, func(user graph.Symbol) bool { return user.File == f }) {
			return f
		}
	}
	return nil
}

func (e *entries) isWhole(typ graph.Symbol) bool {
	_, whole := e.g.Ancestors(typ)
	return whole
}

// isLoadedByName covers plugins, pages and settings: what a file exports, when no code imports the file.
func (e *entries) isLoadedByName(s graph.Symbol) bool {
	family := s.File.Language.Family
	if family != "python" && family != "script" && s.File.Language.Scoped {
		return false
	}
	return s.Facts().Traits.Has(facts.Exported) && !testfiles.NamedAsTest(s.File.Path) &&
		!e.isImportedByProduct(s.File)
}

func (e *entries) isImportedByProduct(f *index.File) bool {
	for use := range e.edges.Importers(f) {
		if !e.IsTest(use.From.File) {
			return true
		}
	}
	return false
}

// quotedNames are the names that text outside the graph may refer to.
type quotedNames struct {
	names    map[string]bool
	prefixes map[string]bool // as in getattr(self, "visit_" + kind)
}

func (q *quotedNames) startOf(name string) bool {
	for i := 2; i < len(name)-1; i++ {
		if name[i] == '_' && q.prefixes[name[:i+1]] {
			return true
		}
	}
	return false
}

// largestSettings is the size beyond which a file that is not code is taken for data.
const largestSettings = 256 << 10

// findQuoted looks for the wanted names at the end of strings in code, and anywhere in settings, templates and assembly.
func (a *Analysis) findQuoted(ctx context.Context, wanted map[string]bool) (*quotedNames, error) {
	files := slices.DeleteFunc(slices.Clone(a.g.Files()), func(f *index.File) bool {
		return !isCode(f) && (f.Size > largestSettings || testfiles.IsDocumentation(f.Path) || path.Ext(f.Path) == ".txt") || a.IsTest(f)
	})
	found := make([]quotedNames, len(files))
	err := a.g.Each(ctx, files, func(i int, f *index.File) {
		source, _ := f.Source() // a file that is not text names nothing
		found[i] = quotedIn(source, f, wanted)
	})
	all := &quotedNames{names: map[string]bool{}, prefixes: map[string]bool{}}
	for _, q := range found {
		maps.Copy(all.names, q.names)
		maps.Copy(all.prefixes, q.prefixes)
	}
	return all, err
}

func isCode(f *index.File) bool { return f != nil && f.Language != nil && f.Language.IsCode() }

func quotedIn(source []byte, f *index.File, wanted map[string]bool) quotedNames {
	q := quotedNames{names: map[string]bool{}, prefixes: map[string]bool{}}
	// Go reaches a function by its name only from assembly, C or the linker.
	inCode, byStrings := isCode(f), !isCode(f) || f.Language.Family != "go"
	for start, end := range wordsOf(source) {
		word := source[start:end]
		opens, closes := start > 0 && isQuote(source[start-1]), end < len(source) && isQuote(source[end])
		switch {
		case !inCode, byStrings && closes && (opens || start > 0 && (source[start-1] == '.' || source[start-1] == ':')),
			bytes.HasSuffix(source[:start], []byte("//export ")), bytes.HasSuffix(source[:start], []byte("//go:linkname ")):
			if wanted[string(word)] {
				q.names[string(word)] = true
			}
		}
		if inCode && byStrings && opens && word[len(word)-1] == '_' {
			q.prefixes[string(word)] = true
		}
	}
	return q
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

// DoesWork reports whether a file calls anything, or passes names on, outside its declarations.
func (a *Analysis) DoesWork(f *index.File) bool {
	file := f.Facts()
	return path.Base(f.Path) == "__init__.py" || slices.ContainsFunc(file.Imports, func(i facts.Import) bool { return i.Traits.Has(facts.Exported) }) ||
		slices.ContainsFunc(file.Refs, func(ref facts.Ref) bool { return ref.Within == facts.Top && ref.Role == facts.Calls })
}
