package graph

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// jvmRules serve Java, Kotlin and Scala.
type jvmRules struct{ classRules }

func newJVMRules(*Graph) rules {
	return jvmRules{classRules{family: "jvm", fits: jvmFits, project: jvmProject}}
}

// jvmProject is the folder that holds a file's src folder.
func jvmProject(f *index.File) string {
	project, _, _ := strings.Cut("/"+f.Path, "/src/")
	return project
}

// jvmFits keeps Java's three kinds of names apart. Kotlin and Scala call types and values too.
func jvmFits(from *index.File, ref *facts.Ref, s Symbol) bool {
	d := s.Facts()
	switch {
	case isConstructor(s):
		return false
	case from.Language.Name != "java" || ref.Role == facts.Imports:
		return true
	case ref.Traits.Has(facts.TypeOnly):
		return d.Kind.IsType()
	case ref.Role != facts.Calls:
		return !d.Kind.IsFunction()
	}
	return d.Kind.IsFunction() && (s.File.Language.Name != "java" || takesArguments(d, ref, 0)) || d.Traits.Has(facts.Accessor) && ref.Args == 0
}

func (j jvmRules) free(w *walk, from *index.File, ref *facts.Ref) Target {
	if t, settled := j.inTypesAround(w, from, ref); settled {
		return t
	}
	file, fits := from.Facts(), j.fitting(from, ref)
	if ref.Traits.Has(facts.Conditional) && from.Language.Name == "java" { // `case A`
		return Target{}
	}
	var named []Symbol
	outside := false
	for i := range file.Imports {
		if file.Imports[i].Alias == ref.Name || file.Imports[i].Alias == "" && file.Imports[i].Name == ref.Name {
			t := w.imported(from, int32(i))
			named, outside = append(named, symbolsWhere(t.Symbols, fits)...), outside || t.Status != Found
		}
	}
	if len(named) > 0 {
		return found(named)
	} else if outside {
		return Target{Status: External}
	}
	if symbols := symbolsWhere(w.g.containers(j.family, ref.Name)[file.Package], fits); len(symbols) > 0 {
		return j.single(from, symbols)
	}
	for i := range file.Imports {
		if file.Imports[i].Name == "*" {
			named = append(named, j.inContainer(w, from, file.Imports[i].Module, ref.Name, fits)...)
		}
	}
	if len(named) > 0 {
		return j.single(from, named)
	}
	return j.undeclared(w, ref)
}

func (j jvmRules) selected(w *walk, from *index.File, ref *facts.Ref) Target {
	of := w.receiver(from, ref.From)
	if of.Status == Found {
		return found(w.inherited(of, ref.Name, j.fitting(from, ref)))
	}
	if container := dottedPath(from, ref.From); container != "" && !of.Instance {
		if symbols := symbolsWhere(w.g.containers(j.family, ref.Name)[container], j.fitting(from, ref)); len(symbols) > 0 {
			return j.single(from, symbols)
		}
	}
	if of.Status == External && from.Language.Name == "java" { // the others have extension functions
		return Target{Status: External}
	}
	return Target{}
}
