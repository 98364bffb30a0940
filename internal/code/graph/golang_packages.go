package graph

import (
	"cmp"
	"context"
	"go/build/constraint"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// goPackages reads a folder's Go files when something in it is first asked for.
type goPackages struct {
	g           *Graph
	folders     memo[string, *goFolder]
	places      memo[string, []goPlace] // by the path of a go.mod
	together    memo[[2]string, bool]   // by build constraints
	constraints memo[*index.File, string]
}

type goFolder struct {
	packages map[string]*goPackage // by name
	imported Target                // what importing the folder gives
}

// A goPackage is the files of a folder that have one package clause, for every platform and with their tests.
type goPackage struct {
	symbols map[string][]Symbol // by qualified name
	unsure  []*index.File       // those that were not read in full
}

func isGoTest(f *index.File) bool { return strings.HasSuffix(f.Path, "_test.go") }

func (p *goPackages) packageOf(f *index.File) *goPackage {
	return cmp.Or(p.folder(path.Dir(f.Path)).packages[f.Facts().Package], &goPackage{unsure: []*index.File{f}})
}

func (p *goPackages) folder(name string) *goFolder {
	return p.folders.get(name, func() *goFolder {
		var files, unread []*index.File
		for _, f := range p.g.Under(name) {
			if strings.HasSuffix(f.Path, ".go") && path.Dir(f.Path) == name {
				files = append(files, f)
			}
		}
		_ = p.g.Load(context.Background(), files) // it fails only when the context ends
		byPackage := map[string][]*index.File{}
		for _, f := range files {
			if clause := f.Facts().Package; clause == "" {
				unread = append(unread, f)
			} else {
				byPackage[clause] = append(byPackage[clause], f)
			}
		}
		folder := &goFolder{packages: map[string]*goPackage{}, imported: Target{Status: Missing}}
		for clause, files := range byPackage {
			folder.packages[clause] = p.newPackage(files, unread)
		}
		if built := importable(files); len(built) > 0 {
			folder.imported = inModule(&Module{Name: name, Files: built})
		} else if len(files) > 0 {
			folder.imported = Target{}
		}
		return folder
	})
}

// importable leaves out tests, and the programs that are kept beside a package.
func importable(files []*index.File) []*index.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f *index.File) bool {
		return isGoTest(f) || f.Facts().Package == "" || f.Facts().Constraint == "ignore"
	})
	if len(files) == 0 {
		return nil
	}
	library := slices.IndexFunc(files, func(f *index.File) bool { return f.Facts().Package != "main" })
	name := files[max(library, 0)].Facts().Package
	return slices.DeleteFunc(files, func(f *index.File) bool { return f.Facts().Package != name })
}

func (p *goPackages) newPackage(files, unread []*index.File) *goPackage {
	made := &goPackage{symbols: map[string][]Symbol{}, unsure: slices.Clone(unread)}
	var methods []Symbol
	for _, f := range files {
		if len(f.Facts().GarbledLines()) > 0 {
			made.unsure = append(made.unsure, f)
		}
		for s := range Symbols(f) {
			if d := s.Facts(); d.Owner.Form != facts.Unknown {
				methods = append(methods, s)
			} else if d.Parent == facts.Top {
				made.symbols[d.Name] = append(made.symbols[d.Name], s)
			}
		}
	}
	for _, method := range methods {
		name := method.Facts().Qualified
		if types := made.symbols[refOf(method.File, method.Facts().Owner).Name]; len(types) == 1 && types[0].Facts().Kind == facts.TypeAlias {
			name = refOf(types[0].File, types[0].Facts().Type).Name + "." + method.Facts().Name
		}
		made.symbols[name] = append(made.symbols[name], method)
	}
	return made
}

// mayHide reports whether the name could be declared in text that was not understood.
func (p *goPackage) mayHide(name string) bool {
	return slices.ContainsFunc(p.unsure, func(f *index.File) bool { return f.MaySpell(name) })
}

// builtTogether reports whether some platform and set of tags builds both files.
func (p *goPackages) builtTogether(a, b *index.File) bool {
	if a == b {
		return true
	}
	constraintOf := func(f *index.File) string { return p.constraints.get(f, func() string { return buildConstraint(f) }) }
	both := [2]string{constraintOf(a), constraintOf(b)}
	if both[0] == "" || both[1] == "" {
		return true
	}
	return p.together.get(both, func() bool {
		expression, err := constraint.Parse("//go:build " + both[0] + " && " + both[1])
		return err != nil || satisfiable(expression)
	})
}

// buildConstraint joins a file's //go:build line with what its name implies.
func buildConstraint(f *index.File) string {
	var terms []string
	if line := f.Facts().Constraint; line != "" {
		terms = append(terms, "("+line+")")
	}
	name := strings.TrimSuffix(strings.TrimSuffix(path.Base(f.Path), ".go"), "_test")
	for _, known := range []map[string]bool{goArchitectures(), goSystems()} {
		if at := strings.LastIndex(name, "_"); at >= 0 && known[name[at+1:]] {
			name, terms = name[:at], append(terms, name[at+1:])
		}
	}
	return strings.Join(terms, " && ")
}

func satisfiable(expression constraint.Expr) bool {
	const maxTags = 8
	architectures, tags := []string{""}, []string{}
	expression.Eval(func(tag string) bool { // it visits every tag
		if goArchitectures()[tag] {
			architectures = append(architectures, tag)
		} else if !goSystems()[tag] && tag != "unix" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
		return false
	})
	if len(tags) > maxTags {
		return true
	}
	implied := map[string]string{"android": "linux", "ios": "darwin", "illumos": "solaris"}
	for system := range goSystems() {
		unix := !slices.Contains([]string{"windows", "plan9", "js", "wasip1", "zos"}, system)
		for _, architecture := range architectures {
			for chosen := range 1 << len(tags) {
				if expression.Eval(func(tag string) bool {
					i := slices.Index(tags, tag)
					return i >= 0 && chosen>>i&1 == 1 || tag == system || tag == implied[system] || tag == architecture || tag == "unix" && unix
				}) {
					return true
				}
			}
		}
	}
	return false
}

var (
	goSystems       = wordSet("aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos")
	goArchitectures = wordSet("386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc ppc64 ppc64le riscv64 s390x sparc64 wasm")
)
