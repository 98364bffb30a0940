package extract

import (
	"math"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// A scope holds the names that one block declares. Names are bound only when the
// whole file has been read, so a declaration may follow its uses.
type scope struct {
	parent *scope
	names  map[string]*binding

	runsLater bool // a function's body
	bindsLate bool // code that runs later sees the last declaration of a name, wherever that stands
	opaque    bool // scopes inside it do not see its names, as with Python's class bodies
}

// A binding is one declaration of a name: a symbol, an import or a local variable.
type binding struct {
	value   facts.Value
	local   bool
	from    int32    // the offset from which it is visible; 0 for its whole scope
	earlier *binding // an earlier declaration in the same scope

	typed, assigned bool // see assign
}

// A use is where a reference stands. Its scope is nil unless it is a bare name that has yet to be bound.
type use struct {
	scope  *scope
	offset int32
}

// scoped runs read in a new scope of the given nature.
func (r *reader) scoped(nature scope, read func()) {
	nature.parent = r.scope
	r.scope = &nature
	read()
	r.scope = nature.parent
}

// declare makes name stand for a symbol or an import, from an offset on.
func (s *scope) declare(name string, value facts.Value, from int) *binding {
	if s.names == nil {
		s.names = map[string]*binding{}
	}
	b := &binding{value: value, from: int32(from), earlier: s.names[name]}
	s.names[name] = b
	return b
}

// declareLocal makes name a variable that holds value, from an offset on. Its uses leave no references.
func (s *scope) declareLocal(name string, value facts.Value, from int) *binding {
	b := s.declare(name, value, from)
	b.local = true
	return b
}

// assign is for languages whose variables have no fixed type: a local keeps
// a value if it has a declared type, or if it is assigned only once.
func (b *binding) assign(value facts.Value) {
	switch {
	case !b.local || b.typed:
	case b.assigned:
		b.value = facts.Value{}
	default:
		b.value, b.assigned = value, true
	}
}

// reassign follows the rule of binding.assign for a symbol. A function that is assigned over is as good as decorated.
func (r *reader) reassign(symbol int32, value facts.Value, again bool) {
	switch s := r.symbol(symbol); {
	case !s.Kind.IsData():
		s.Traits |= facts.Decorated
	case again:
		s.Type = facts.Value{}
	default:
		s.Type = value
	}
}

func (s *scope) find(name string, offset int32) *binding {
	for at, later := s, false; at != nil; at, later = at.parent, later || at.runsLater {
		if at.opaque && at != s {
			continue
		}
		limit := offset
		if later && at.bindsLate {
			limit = math.MaxInt32
		}
		for b := at.names[name]; b != nil; b = b.earlier {
			if b.from <= limit {
				return b
			}
		}
	}
	return nil
}

func symbolValue(index int32) facts.Value { return facts.Value{Form: facts.OfSymbol, Index: index} }

// useName records the use of a bare name, and returns what it names.
func (r *reader) useName(name syntax.Node) facts.Value {
	return r.addRef(facts.Ref{Name: r.text(name)}, int32(name.Start()), r.scope)
}

// useMember records the selection of a name from a value, and returns what it names.
func (r *reader) useMember(from facts.Value, name syntax.Node) facts.Value {
	return r.addRef(facts.Ref{Name: r.text(name), Traits: facts.Member, From: from}, int32(name.Start()), nil)
}

func (r *reader) addRef(ref facts.Ref, offset int32, in *scope) facts.Value {
	if ref.Name == "" { // the parser made it up
		return facts.Value{}
	}
	ref.Line, ref.Within = r.lines.at(offset), r.within
	ref.Column = offset - r.lines[ref.Line-1]
	r.file.Refs, r.uses = append(r.file.Refs, ref), append(r.uses, use{in, offset})
	return facts.Value{Form: facts.OfRef, Index: int32(len(r.file.Refs) - 1)}
}

// ref returns the reference that a value came from, or a spare one if it came from none.
// The pointer holds until the next reference is added.
func (r *reader) ref(value facts.Value) *facts.Ref {
	if value.Form != facts.OfRef || value.Depth != 0 {
		return &facts.Ref{}
	}
	return &r.file.Refs[value.Index]
}

// resultOf is the value that calling callee gives.
func resultOf(callee facts.Value) facts.Value { return derive(facts.ResultOf, callee) }

// instanceOf is a value of the given type.
func instanceOf(typ facts.Value) facts.Value { return derive(facts.InstanceOf, typ) }

// collectionOf is a list, map or channel of such values, and elementOf is what one holds.
func collectionOf(element facts.Value) facts.Value { return nested(element, 1) }
func elementOf(collection facts.Value) facts.Value { return nested(collection, -1) }

func nested(value facts.Value, by int8) facts.Value {
	const deepest = 16
	if value.Depth += by; value.Form == facts.Unknown || value.Depth > deepest || value.Depth < -deepest {
		return facts.Value{}
	}
	return value
}

func derive(form facts.Form, from facts.Value) facts.Value {
	if from.Depth != 0 {
		return facts.Value{}
	}
	switch from.Form {
	case facts.OfRef:
		return facts.Value{Form: form, Index: from.Index}
	case facts.ClassIn:
		return facts.Value{Form: facts.SelfIn, Index: from.Index}
	}
	return facts.Value{}
}

// bindNames ties each bare name to its declaration. The uses of local variables
// are dropped, and whatever was built on them is rewritten with their values.
func (r *reader) bindNames() {
	refs := r.file.Refs
	locals, moved := make([]*binding, len(refs)), make([]int32, len(refs))
	kept := int32(0)
	for i, use := range r.uses {
		if b := use.scope.find(refs[i].Name, use.offset); b != nil && b.local {
			if locals[i] = r.narrowed(b, refs[i].Name, use.offset); refs[i].Role == facts.Extends && refs[i].Within != facts.Top {
				r.symbol(refs[i].Within).Traits |= facts.Dynamic // a base that is a parameter may have any members
			}
			continue
		} else if b != nil {
			refs[i].From = b.value
		}
		moved[i] = kept
		kept++
	}
	rewrite := (&rewriter{r, locals, moved, r.file.Compounds, map[int32]facts.Value{}}).rewrite
	r.file.Compounds = nil
	r.file.Refs = make([]facts.Ref, 0, kept)
	for i := range refs {
		if locals[i] == nil {
			rewrite(&refs[i].From)
			r.file.Refs = append(r.file.Refs, refs[i])
		}
	}
	for i := range r.file.Symbols {
		rewrite(&r.file.Symbols[i].Type)
		rewrite(&r.file.Symbols[i].Owner)
		rewrite(&r.file.Symbols[i].Call)
	}
	for i := range r.file.Exports {
		rewrite(&r.file.Exports[i].Value)
	}
}

func namesRef(value facts.Value) bool {
	return value.Form == facts.OfRef || value.Form == facts.ResultOf || value.Form == facts.InstanceOf
}
