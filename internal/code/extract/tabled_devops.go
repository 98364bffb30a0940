package extract

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// hclGrammar names things by their addresses, such as var.region, because their labels alone repeat.
func hclGrammar() tabledGrammar {
	return tabledGrammar{like: "a.tf", rules: map[string]nodeRule{"block": hclBlock, "attribute": hclAttribute, "variable_expr": hclAddress}}
}

func hclBlock(t *tabled, n syntax.Node) facts.Value {
	var labels []string
	for _, label := range allAmong(n, "identifier string_lit") {
		labels = append(labels, strings.Trim(t.word(label), `"`))
	}
	body := kindChild(n, "body")
	if len(labels) == 0 || t.within != facts.Top && (len(labels) == 1 || labels[0] == "dynamic") {
		return t.read(body)
	}
	kind := facts.Resource
	switch labels[0] {
	case "locals":
		for _, attribute := range allAmong(body, "attribute") {
			hclValue(t, attribute, "local.")
		}
		return facts.Value{}
	case "variable":
		labels[0], kind = "var", facts.Variable
	case "resource":
		labels = labels[min(1, len(labels)-1):]
	}
	opener := cmp.Or(kindChild(n, "block_start"), n)
	symbol := t.place(facts.Symbol{
		Name: strings.Join(labels, "."), Kind: kind, Traits: facts.Exported, Span: spanOf(n), Body: between(opener.Start(), n.End()),
		Signature: t.signature(between(n.Start(), opener.Start())),
	}, t.start(n))
	t.inside(symbol, func() { t.read(body) })
	return facts.Value{}
}

func hclAttribute(t *tabled, n syntax.Node) facts.Value {
	if t.within == facts.Top {
		hclValue(t, n, "")
		return facts.Value{}
	}
	if t.word(n.FirstChild()) == "source" && strings.HasPrefix(t.symbol(t.within).Name, "module.") {
		t.importFile("module", kindChild(n, "expression"))
	}
	return t.children(n)
}

func hclValue(t *tabled, n syntax.Node, prefix string) {
	name := n.FirstChild()
	if t.word(name) == "" {
		return
	}
	symbol := t.addUnscoped(n, n, name, facts.Variable)
	s := t.symbol(symbol)
	s.Name, s.Qualified = prefix+s.Name, prefix+s.Name
	t.inside(symbol, func() { t.children(n) })
}

// hclAddress reads the start of a.b.c: two names, or three for a data source.
func hclAddress(t *tabled, n syntax.Node) facts.Value {
	address, steps := t.word(n), 1
	if isAmong(address, "each count self path terraform") {
		return facts.Value{}
	} else if address == "data" {
		steps = 2
	}
	for next := n.NextSibling(); steps > 0; next, steps = next.NextSibling(), steps-1 {
		if next.Kind() != "get_attr" {
			return facts.Value{}
		}
		address += "." + t.word(kindChild(next, "identifier"))
	}
	return t.addRef(facts.Ref{Name: address}, t.start(n), nil)
}

func dockerfileGrammar() tabledGrammar {
	return tabledGrammar{like: "Dockerfile", names: "variable", rules: map[string]nodeRule{
		"from_instruction":         dockerStage,
		"arg_instruction env_pair": dockerVariable,
		"param":                    dockerParameter,
	}, after: func(t *tabled) { endDockerStage(t, len(t.source)) }}
}

// dockerStage starts a stage. One without a name has its number, as in COPY --from=0.
func dockerStage(t *tabled, n syntax.Node) facts.Value {
	endDockerStage(t, cmp.Or(int(t.commentAbove(t.start(n)).Start), n.Start()))
	name := cmp.Or(t.word(n.Child("as")), strconv.Itoa(t.stages))
	t.stages++
	t.within = t.place(facts.Symbol{Name: name, Kind: facts.Stage, Traits: facts.Exported, Span: spanOf(n), Signature: t.signature(spanOf(n))}, t.start(n))
	image := kindChild(n, "image_spec")
	useDockerImage(t, "base_image", t.word(image), t.start(image))
	t.scope.declare(name, symbolValue(t.within), 0)
	return t.read(image)
}

func endDockerStage(t *tabled, end int) {
	if t.within != facts.Top {
		t.endOpen(int32(end))
	}
}

func useDockerImage(t *tabled, form, image string, offset int32) {
	if known := t.scope.names[image]; known != nil && t.symbol(known.value.Index).Kind == facts.Stage {
		t.addRef(facts.Ref{Name: image, From: known.value}, offset, nil)
	} else if image != "" {
		t.addModule(form, image, offset)
	}
}

func dockerParameter(t *tabled, n syntax.Node) facts.Value {
	if image, ok := strings.CutPrefix(t.word(n), "--from="); ok {
		useDockerImage(t, "copy_from", image, t.start(n)+int32(len("--from=")))
	}
	return facts.Value{}
}

func dockerVariable(t *tabled, n syntax.Node) facts.Value {
	t.variable(n, n.Child("name"), false)
	return facts.Value{}
}
