package graph

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// An unnamed type is that of a compound value, such as a function or a union. Other packages see none of it.
type unnamed struct {
	form facts.Form
	// The parts are evaluated only when they are needed, since a type may be made of itself.
	file  *index.File
	parts []facts.Value

	known []Target // in the place of parts, for a type that was worked out and not written
}

func (u *unnamed) count() int { return len(u.parts) + len(u.known) }

func (w *walk) part(u *unnamed, i int) Target {
	if u.known != nil {
		return u.known[i]
	}
	return w.value(u.file, u.parts[i])
}

func (t Target) is(form facts.Form) bool {
	return t.unnamed != nil && t.unnamed.form == form && t.depth == 0
}

const maxOptions = 32

func (w *walk) compound(f *index.File, v facts.Value) Target {
	if !w.enter() {
		return Target{}
	}
	defer w.leave()
	switch parts := f.Facts().Compounds[v.Index]; v.Form {
	case facts.Returned:
		return w.result(w.value(f, parts[0])).asInferred()
	case facts.Passed:
		return w.partOfCall(w.value(f, parts[0]), 1+int(v.Position))
	case facts.ListOf, facts.MapOf:
		return w.container(f, v.Form, parts)
	case facts.Iterated:
		return w.iterated(w.value(f, parts[0]))
	case facts.Awaited:
		return w.awaited(w.value(f, parts[0]))
	case facts.Entered:
		return w.entered(w.value(f, parts[0]))
	case facts.Narrowed:
		return w.narrowed(w.value(f, parts[1]), w.value(f, parts[0]))
	default:
		return Target{Instance: true, inferred: true, unnamed: &unnamed{form: v.Form, file: f, parts: parts}}
	}
}

// narrowed is a value that has passed a test. To learn that it is of one of its type's ancestors changes nothing.
func (w *walk) narrowed(value, test Target) Target {
	if !test.is(facts.Proof) {
		return value
	}
	proven := w.held(w.part(test.unnamed, 0))
	if proven.Status != Found && proven.unnamed == nil {
		return value
	}
	if held := w.held(value); held.Status == Found && proven.Status == Found && held.depth == proven.depth &&
		held.main().Facts().Kind.IsType() && slices.Contains(w.lineage(held.main()).types, proven.main()) {
		return value
	}
	return proven.asInferred()
}

// asInferred marks a type that may not be the whole truth about a value, so that what it lacks is not Missing.
func (t Target) asInferred() Target {
	if t.Status == Missing {
		return Target{}
	}
	t.inferred = true
	return t
}

// through passes that mark on, from a value to what was reached by way of it.
func (t Target) through(from Target) Target {
	if from.inferred {
		return t.asInferred()
	}
	return t
}

func oneOf(options []Target) Target {
	switch len(options) {
	case 0:
		return Target{}
	case 1:
		return options[0].asInferred()
	}
	return Target{Instance: true, inferred: true, unnamed: &unnamed{form: facts.OneOf, known: options}}
}

// options lists what a value may hold. None of them is a choice.
func (w *walk) options(t Target) (all []Target) {
	if t = w.held(t); !t.is(facts.OneOf) {
		return []Target{t}
	}
	if !w.enter() {
		return []Target{{}}
	}
	defer w.leave()
	for i := range t.unnamed.count() {
		if all = append(all, w.options(w.part(t.unnamed, i))...); len(all) > maxOptions {
			return []Target{{}}
		}
	}
	return all
}

// elementOfChoice passes over the options that are no collections: the code must have ruled those out.
func (w *walk) elementOfChoice(choice Target, depth int8) Target {
	var elements []Target
	for _, option := range w.options(choice) {
		if option.isContainer() {
			elements = append(elements, w.nested(option, depth))
		}
	}
	return oneOf(elements)
}

// partOfCall is the result of a callee, for 0, or else one of its parameters, over all the ways to call it.
func (w *walk) partOfCall(callee Target, part int) Target {
	var options []Target
	for _, function := range w.signatures(callee) {
		if part < function.count() {
			options = append(options, w.part(function, part))
		}
	}
	return oneOf(options)
}

func (w *walk) signatures(callee Target) (functions []*unnamed) {
	if !w.enter() {
		return nil
	}
	defer w.leave()
	for _, option := range w.options(callee) {
		switch {
		case option.depth > 0:
			continue
		case option.is(facts.Callable):
			functions = append(functions, option.unnamed)
		case option.Status == Found && !option.Instance && option.main().Facts().Kind == facts.Class:
			option = w.inType(option, "constructor")
		}
		// Callers see the signatures of overloads, and not that of the body behind them.
		for _, s := range narrowed(option.Symbols, func(d *facts.Symbol) bool { return d.Traits.Has(facts.Abstract) }) {
			functions = append(functions, w.signatures(w.value(s.File, s.Facts().Call))...)
		}
	}
	return functions
}

// soleMember binds a name if the options that have it agree on its declaration. Otherwise only narrowing could tell.
// With wary, an option that cannot be read counts as disagreeing.
func soleMember(options []Target, wary bool, member func(option Target) Target) (sole Target) {
	for _, option := range options {
		if option.depth > 0 || option.unnamed != nil {
			continue
		}
		switch t := member(option); {
		case t.Status == Found && (sole.Status != Found || slices.Equal(sole.Symbols, t.Symbols)):
			sole = t
		case t.Status == Found, wary && t.Status != Missing:
			return Target{}
		}
	}
	return sole.asInferred()
}
