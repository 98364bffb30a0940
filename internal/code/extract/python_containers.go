package extract

import (
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// pythonContainers are the standard types whose last argument is that of the values which they hold.
var pythonContainers = map[string]facts.Form{
	"list": facts.ListOf, "List": facts.ListOf, "set": facts.ListOf, "Set": facts.ListOf, "frozenset": facts.ListOf, "FrozenSet": facts.ListOf,
	"deque": facts.ListOf, "Deque": facts.ListOf, "Sequence": facts.ListOf, "MutableSequence": facts.ListOf, "Collection": facts.ListOf,
	"Iterable": facts.ListOf, "Iterator": facts.ListOf, "AsyncIterable": facts.ListOf, "AsyncIterator": facts.ListOf, "ValuesView": facts.ListOf,
	"dict": facts.MapOf, "Dict": facts.MapOf, "defaultdict": facts.MapOf, "DefaultDict": facts.MapOf, "OrderedDict": facts.MapOf,
	"Mapping": facts.MapOf, "MutableMapping": facts.MapOf, "Queue": facts.MapOf, "ContextVar": facts.MapOf,
}

// parameterized reads the arguments of a generic type, and gives a value of that type.
func (p *python) parameterized(generic facts.Value, bracket syntax.Node) facts.Value {
	name := p.ref(generic).Name
	form := pythonContainers[name]
	var content facts.Value
	for argument := namedFrom(bracket); argument.Exists(); argument = nextNamed(argument) {
		if string(argument.Text()) == "..." && (name == "tuple" || name == "Tuple") {
			form = facts.ListOf
		} else {
			content = p.typed(argument)
		}
	}
	return p.container(form, instanceOf(generic), content)
}

func (p *python) subscript(n syntax.Node) facts.Value {
	value := p.read(n.Child("value"))
	for index := range childrenIn(n, "subscript") {
		p.read(index)
	}
	if n.Child("subscript").Kind() == "slice" {
		return p.compound(facts.OneOf, value)
	}
	return elementOf(value)
}

// loopTargets hands to bind what a loop over a value assigns to, with what each part gets.
func (p *python) loopTargets(left syntax.Node, over facts.Value, bind func(target syntax.Node, value facts.Value)) {
	key := firstNamed(left)
	if value := nextNamed(key); over.Form == facts.ResultOf && over.Depth == 0 && p.file.Refs[over.Index].Name == "items" &&
		left.Kind() == "pattern_list" && value.Exists() && !nextNamed(value).Exists() {
		mapping := p.file.Refs[over.Index].From
		bind(key, facts.Value{})
		bind(value, elementOf(mapping))
		return
	}
	bind(left, p.compound(facts.Iterated, over))
}
