package graph

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// The methods of JavaScript's and Python's own containers that give one of the values held, or a list of them.
var (
	givesOne  = wordSet(`at find findLast pop popleft shift get get_nowait setdefault deref`)
	givesSome = wordSet(`filter slice splice concat sort toSorted reverse toReversed values`)
)

// container is a value of a library's type, with what it holds. A type of the repository's that has such a name stays as it is.
func (w *walk) container(f *index.File, form facts.Form, parts []facts.Value) Target {
	t := w.value(f, parts[0])
	if t.Status != Found && t.unnamed == nil {
		t.Instance, t.unnamed = true, &unnamed{form: form, file: f, parts: parts[1:]}
	}
	return t
}

func (t Target) isContainer() bool {
	return t.depth > 0 || t.is(facts.ListOf) || t.is(facts.MapOf)
}

// content is one of the values in a container.
func (w *walk) content(container Target) Target {
	if container.depth > 0 {
		return w.nested(container, -1).asInferred()
	}
	if !w.enter() {
		return Target{}
	}
	defer w.leave()
	return w.held(w.part(container.unnamed, 0)).asInferred()
}

// iterated is what a loop over a value gives. That is not the content of a map.
func (w *walk) iterated(t Target) Target {
	if t = w.held(t); t.depth > 0 {
		return w.nested(t, -1)
	}
	var elements []Target
	for _, option := range w.options(t) {
		if option.isContainer() && !option.is(facts.MapOf) {
			elements = append(elements, w.content(option))
		}
	}
	return oneOf(elements)
}

// ofContainer is a member of a container: none of the repository's, though calling it may give a value of one of its types.
func (w *walk) ofContainer(container Target, name string) Target {
	var t Target
	if container.depth > 0 || container.Status == External { // otherwise a class of ours may stand in for it
		t.Status = External
	}
	var result Target
	switch {
	case givesOne()[name]:
		result = w.content(container)
	case givesSome()[name]:
		result = w.nested(w.content(container), 1)
	default:
		return t
	}
	t.Instance, t.unnamed = true, &unnamed{form: facts.Callable, known: []Target{result}}
	return t
}
