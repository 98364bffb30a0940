package graph

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// JavaScript can add a name to anything from anywhere. This file rules out the usual ways before a name is called Missing.

func (r *scriptRules) isCertainlyUndeclared(from *index.File, ref *facts.Ref) bool {
	file := from.Facts()
	if ref.Traits.Has(facts.Conditional) || file.Traits.Has(facts.Dynamic) || file.MayHide(ref.Name) || r.isWritten(ref.Name) || r.importsAutomatically(from) {
		return false
	}
	if !isScriptModule(from) && from.Language.Name == "javascript" { // a page may load any library before it
		return ref.Role == facts.Calls && unicode.IsLower(rune(ref.Name[0])) && !r.hasPages()
	}
	if ref.Traits.Has(facts.TypeOnly) && r.hasAmbientTypes(from) || strings.HasPrefix(ref.Name, "__") || ref.Name == strings.ToUpper(ref.Name) && r.hasBundler(from) {
		return slices.ContainsFunc(r.named(ref.Name), func(s Symbol) bool { return s.Parent().IsTop() }) // then its import was forgotten
	}
	return true
}

func (r *scriptRules) isCertainlyAbsent(w *walk, from *index.File, ref *facts.Ref, operand Target) bool {
	if ref.Traits.Has(facts.Conditional|facts.Written) || from.Facts().MayHide(ref.Name) {
		return false
	}
	// To read an absent property is no error in JavaScript.
	mustExist := ref.Role == facts.Calls || from.Language.Name != "javascript"
	if operand.Status == InModule {
		return mustExist || !isCommonJS(operand.Module.Files[0])
	}
	typ := operand.main()
	if !mustExist || len(operand.Symbols) > 1 || r.isWritten(ref.Name) || !operand.Instance && typ.Facts().Kind != facts.Class && typ.Facts().Kind != facts.Enum {
		return false
	}
	ancestors := w.lineage(typ).types
	if slices.ContainsFunc(ancestors, r.isPatched) || !isScriptModule(typ.File) && typ.Facts().Kind == facts.Interface {
		return false
	}
	// A test may have narrowed the value to another type, and a later declaration may add to this one.
	return !slices.ContainsFunc(r.named(ref.Name), func(member Symbol) bool {
		owner := member.Parent()
		if member.Facts().Owner.Form != facts.Unknown {
			return true
		}
		if !owner.Facts().Kind.IsType() {
			return false
		}
		merges := slices.ContainsFunc(ancestors, func(s Symbol) bool { return s.Facts().Name == owner.Facts().Name })
		other := w.lineage(owner)
		return merges || typ.Facts().Kind != facts.Class && typ.Facts().Kind != facts.Enum || other.open || slices.Contains(other.types, typ)
	})
}

// isWritten reports whether any file assigns to the name, other than as a field of its own class.
func (r *scriptRules) isWritten(name string) bool {
	return r.written.get(name, func() bool {
		return slices.ContainsFunc(r.mentioning(name), func(f *index.File) bool {
			return slices.ContainsFunc(f.Facts().Refs, func(ref facts.Ref) bool {
				isOwn := ref.From.Form == facts.SelfIn || !ref.Traits.Has(facts.Member) && ref.From.Form != facts.Unknown
				return ref.Name == name && ref.Traits.Has(facts.Written) && !isOwn
			})
		})
	})
}

// isPatched reports whether any file reaches for the prototype of a class of that name.
func (r *scriptRules) isPatched(class Symbol) bool {
	type key struct{}
	names := Memo(r.g, key{}, func() map[string]bool {
		names := map[string]bool{}
		for _, f := range r.mentioning("prototype") {
			for _, ref := range f.Facts().Refs {
				if ref.Name == "prototype" {
					names[refOf(f, ref.From).Name] = true
				}
			}
		}
		return names
	})
	return names[class.Facts().Name]
}

func (r *scriptRules) mentioning(name string) []*index.File {
	files := slices.DeleteFunc(onlyCode(r.g.Mentioning(name)), func(f *index.File) bool { return f.Language.Family != "script" })
	_ = r.g.Load(context.Background(), files) // it fails only when the context ends
	return files
}

func (r *scriptRules) hasPages() bool {
	type key struct{}
	return Memo(r.g, key{}, func() bool {
		return slices.ContainsFunc(r.g.Files(), func(f *index.File) bool { return pageExtensions()[path.Ext(f.Path)] })
	})
}

func (r *scriptRules) dependsOn(from *index.File, matches func(name string) bool) bool {
	return slices.ContainsFunc(r.g.NodePackagesOf(from.Path), func(p *NodePackage) bool { return slices.ContainsFunc(p.Dependencies, matches) })
}

// hasAmbientTypes reports whether a dependency may declare global types.
func (r *scriptRules) hasAmbientTypes(from *index.File) bool {
	return r.dependsOn(from, func(name string) bool {
		return strings.Contains(name, "types") && name != "typescript" && name != "@types/node"
	})
}

// hasBundler reports whether the build may define constants.
func (r *scriptRules) hasBundler(from *index.File) bool {
	return r.dependsOn(from, func(name string) bool { return bundlers()[name] })
}

func (r *scriptRules) importsAutomatically(from *index.File) bool {
	return r.dependsOn(from, func(name string) bool { return autoImporters()[name] })
}
