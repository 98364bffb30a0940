package extract

import (
	"math"
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// compound makes a value of others. It is unknown if they all are, unless it is a function: that much is then known.
func (r *reader) compound(form facts.Form, parts ...facts.Value) facts.Value {
	if form != facts.Callable && !slices.ContainsFunc(parts, func(part facts.Value) bool { return part.Form != facts.Unknown }) {
		return facts.Value{}
	}
	r.file.Compounds = append(r.file.Compounds, parts)
	return facts.Value{Form: form, Index: int32(len(r.file.Compounds) - 1)}
}

// returnedBy is resultOf for any value, not only for one that a reference names.
func (r *reader) returnedBy(callee facts.Value) facts.Value {
	if result := resultOf(callee); result.Form != facts.Unknown {
		return result
	}
	return r.compound(facts.Returned, callee)
}

// passedTo is a value of the type that a function declares for one of its parameters.
func (r *reader) passedTo(callee facts.Value, position int) facts.Value {
	if callee.Form == facts.Unknown || position > math.MaxUint8 {
		return facts.Value{}
	}
	value := r.compound(facts.Passed, callee)
	value.Position = uint8(position)
	return value
}

// container is a value of a generic type, with what it holds if the form is ListOf or MapOf.
func (r *reader) container(form facts.Form, value, content facts.Value) facts.Value {
	if form == facts.Unknown || content.Form == facts.Unknown {
		return value
	}
	return r.compound(form, value, content)
}

// A rewriter restates values for a file whose uses of local variables are dropped. It keeps only the compounds that they need.
type rewriter struct {
	*reader
	locals    []*binding // by old reference
	moved     []int32    // the new index of each other one
	compounds [][]facts.Value
	done      map[int32]facts.Value // by old compound
}

// maxAliases ends the search in `a = b; b = a`.
const maxAliases = 8

func (w *rewriter) rewrite(value *facts.Value) { *value = w.restated(*value, 0) }

func (w *rewriter) restated(value facts.Value, aliases int) facts.Value {
	switch {
	case value.Form.IsCompound():
		return nested(w.restatedCompound(value, aliases), value.Depth)
	case !namesRef(value):
		return value
	case w.locals[value.Index] == nil:
		value.Index = w.moved[value.Index]
		return value
	case aliases > maxAliases:
		return facts.Value{}
	}
	held := w.restated(w.locals[value.Index].value, aliases+1)
	switch value.Form {
	case facts.ResultOf:
		held = w.returnedBy(held)
	case facts.InstanceOf:
		held = instanceOf(held)
	}
	return nested(held, value.Depth)
}

func (w *rewriter) restatedCompound(old facts.Value, aliases int) facts.Value {
	if value, ok := w.done[old.Index]; ok {
		return value
	}
	w.done[old.Index] = facts.Value{} // for one that is made of itself
	parts := w.compounds[old.Index]
	for i := range parts {
		parts[i] = w.restated(parts[i], aliases)
	}
	value := w.compound(old.Form, parts...)
	if value.Form != facts.Unknown {
		value.Position = old.Position
	}
	w.done[old.Index] = value
	return value
}
