package main

import (
	"flag"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

func isPublic(path string) bool {
	return strings.HasPrefix(path, module) && !strings.Contains(path+"/", "/internal/") && !strings.HasPrefix(path, module+"bench")
}

// api lists, a line each, all that other modules can use.
type api struct {
	*testing.T
	lines []string
	seen  map[*types.TypeName]bool
}

func TestSnapshotOfTheExportedAPI(t *testing.T) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName}, module+"...")
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	for _, p := range all {
		if p.Name != "main" && isPublic(p.PkgPath) {
			public = append(public, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the packages: ", err)
	}
	a := &api{T: t, seen: map[*types.TypeName]bool{}}
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				a.declare(object)
			}
		}
	}
	slices.Sort(a.lines)
	testkit.Snapshot(t, "testdata/api.txt", strings.Join(slices.Compact(a.lines), "\n")+"\n", *update)
}

func (a *api) add(owner types.Object, format string, args ...any) {
	a.lines = append(a.lines, strings.TrimPrefix(owner.Pkg().Path(), module)+"."+owner.Name()+fmt.Sprintf(format, args...))
}

func (a *api) declare(object types.Object) {
	switch object := object.(type) {
	case *types.TypeName:
		a.declareType(object)
	case *types.Const:
		a.add(object, " const %s = %s", a.use(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add(object, " var %s", a.use(object.Type()))
	default:
		a.add(object, " %s", a.use(object.Type()))
	}
}

func (a *api) declareType(name *types.TypeName) {
	if a.seen[name] {
		return
	}
	a.seen[name] = true
	if name.IsAlias() {
		a.add(name, " = %s", a.use(types.Unalias(name.Type())))
		return
	}
	if fields, isStruct := name.Type().Underlying().(*types.Struct); !isStruct {
		a.add(name, " type %s", a.use(name.Type().Underlying()))
	} else {
		a.add(name, " struct")
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Embedded() {
				a.add(name, " embeds %s", a.use(field.Type()))
			} else if field.Exported() {
				a.add(name, ".%s", strings.TrimSpace(field.Name()+" "+a.use(field.Type())+" "+fields.Tag(i)))
			}
		}
	}
	for method := range name.Type().(*types.Named).Methods() {
		if method.Exported() {
			_, pointer := method.Signature().Recv().Type().(*types.Pointer)
			a.add(name, ".%s %s %s", method.Name(), map[bool]string{false: "method", true: "pointer method"}[pointer], a.use(method.Type()))
		}
	}
}

// use spells a type. Any type of ours that it mentions is then promised too, even an internal one.
func (a *api) use(t types.Type) string {
	a.reach(t)
	return types.TypeString(t, (*types.Package).Name)
}

func (a *api) reach(t types.Type) {
	if name, isNamed := t.(interface{ Obj() *types.TypeName }); isNamed && name.Obj().Pkg() != nil {
		path := name.Obj().Pkg().Path()
		host, _, _ := strings.Cut(path, "/")
		if _, isParameter := t.(*types.TypeParam); strings.HasPrefix(path, module) && !isParameter {
			a.declareType(name.Obj())
		} else if strings.Contains(host, ".") && !isParameter {
			a.Errorf("the exported API has the third-party type %s", t)
		}
	}
	switch t := t.(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			a.reach(argument)
		}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			a.reach(v.Type())
		}
	case *types.Map:
		a.reach(t.Key())
		a.reach(t.Elem())
	case interface{ Elem() types.Type }:
		a.reach(t.Elem())
	}
}
