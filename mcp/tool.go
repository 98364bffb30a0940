package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The sets of tools.
const (
	defaultSet = "default"
	astSet     = "ast"
	ctxoSet    = "ctxo"
)

// repoRoot is the parameter that every tool takes.
const repoRoot = "repo_root"

// A tool is a table row from which its schema, its checks and its refusals all follow.
type tool struct {
	name, description string
	params            []param
	// operations are chosen by name. Among several without names, a call gets the one whose required parameters it gives.
	operations []operation
	everywhere string // the parameters that every operation takes

	eager     bool // clients that load schemas on demand should load this one at once
	unlisted  bool // it can be called, but costs no tokens
	listsRoot bool // its schema has repo_root even if there is only one root
	// refuse words an error in the way of the tool's set; nil gives a plain sentence.
	refuse func(error) reply
}

type operation struct {
	name  string
	takes string // names of parameters; a star marks those that are required
	run   func(call) (reply, error)
}

func only(takes string, run func(call) (reply, error)) []operation {
	return []operation{{takes: takes, run: run}}
}

func (o operation) required() (names []string) {
	for word := range strings.FieldsSeq(o.takes) {
		if name, starred := strings.CutSuffix(word, "*"); starred {
			names = append(names, name)
		}
	}
	return names
}

func toolsOf(sets []string) (tools []*tool, _ error) {
	if len(sets) == 0 {
		sets = []string{defaultSet}
	}
	known := map[string]func() []*tool{defaultSet: defaultTools, astSet: astTools, ctxoSet: ctxoTools}
	for _, set := range slices.Compact(slices.Sorted(slices.Values(sets))) {
		if known[set] == nil {
			return nil, fmt.Errorf("there is no set of tools %q; the sets are %s, %s and %s", set, defaultSet, astSet, ctxoSet)
		}
		for _, t := range known[set]() {
			if at := slices.IndexFunc(tools, func(other *tool) bool { return other.name == t.name }); at >= 0 {
				tools[at].absorb(t)
			} else {
				tools = append(tools, t)
			}
		}
	}
	return tools, nil
}

// absorb makes one tool of two namesakes, which their required parameters tell apart.
func (t *tool) absorb(other *tool) {
	t.description = fmt.Sprintf("Give %s: %s Or give %s: %s", t.operations[0].required()[0], t.description, other.operations[0].required()[0], other.description)
	t.operations = append(t.operations, other.operations...)
	for _, p := range other.params {
		if _, shared := t.param(p.name); !shared {
			t.params = append(t.params, p)
		}
	}
}

func (t *tool) param(name string) (param, bool) {
	if name == repoRoot {
		return text(repoRoot).about("Absolute; needed if several repositories are served"), true
	}
	at := slices.IndexFunc(t.params, func(p param) bool { return p.name == name })
	if at < 0 {
		return param{}, false
	}
	return t.params[at], true
}

func (t *tool) operationNames() (names []string) {
	for _, o := range t.operations {
		if o.name != "" {
			names = append(names, o.name)
		}
	}
	return names
}

func (t *tool) declaration(severalRoots bool) *sdk.Tool {
	properties := object{}
	for _, p := range t.params {
		properties[p.name] = p.schema
	}
	if root, _ := t.param(repoRoot); t.listsRoot || severalRoots {
		properties[repoRoot] = root.schema
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if names := t.operationNames(); names != nil {
		properties["operation"], schema["required"] = choice("operation", names...).schema, []string{"operation"}
	} else if required := t.operations[0].required(); required != nil && len(t.operations) == 1 {
		schema["required"] = required
	}
	declared := &sdk.Tool{
		Name: t.name, Description: t.description, InputSchema: schema,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	if t.eager {
		declared.Meta = sdk.Meta{"anthropic/alwaysLoad": true}
	}
	return declared
}

// read finds the operation that a call asks for, and checks its arguments.
func (t *tool) read(raw json.RawMessage) (operation, arguments, error) {
	var given object
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return operation{}, nil, errors.New("the arguments must be a JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value any) bool {
		list, isList := value.([]any)
		return value == nil || value == "" || isList && len(list) == 0
	})
	op, err := t.choose(given)
	if err != nil {
		return op, nil, err
	}
	accepted := strings.Fields(strings.ReplaceAll(op.takes, "*", "") + " " + t.everywhere + " " + repoRoot)
	misuse := func(fault string) error {
		return fmt.Errorf("%s %s; it accepts %s, and requires %s",
			cmp.Or(op.name, "this tool"), fault, strings.Join(accepted, ", "), cmp.Or(strings.Join(op.required(), ", "), "none of them"))
	}
	args := arguments{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, known := t.param(name)
		switch value := given[name]; {
		case slices.Contains(accepted, name):
			var ok bool
			if args[name], ok = p.read(value); !ok {
				return op, nil, fmt.Errorf("%s must be %s, not %s", name, p.form, clip(encode(value), 80))
			}
		case !known || value != false && value != 0.0: // some clients fill in every parameter
			return op, nil, misuse(fmt.Sprintf("does not accept %q", clip(name, 80)))
		}
	}
	if missing := lacking(given, op); len(missing) > 0 {
		return op, nil, misuse("is missing " + strings.Join(missing, " and "))
	}
	return op, args, nil
}

func lacking(given object, op operation) []string {
	return slices.DeleteFunc(op.required(), func(name string) bool { return given[name] != nil })
}

func (t *tool) choose(given object) (operation, error) {
	if names := t.operationNames(); names != nil {
		name, _ := given["operation"].(string)
		delete(given, "operation")
		if at := slices.Index(names, name); at >= 0 {
			return t.operations[at], nil
		}
		return operation{}, fmt.Errorf("operation must be one of %s, not %q", strings.Join(names, ", "), clip(name, 80))
	}
	var alternatives []string
	for _, op := range t.operations {
		if len(t.operations) == 1 || len(lacking(given, op)) == 0 {
			return op, nil
		}
		alternatives = append(alternatives, op.required()...)
	}
	return operation{}, fmt.Errorf("one of %s is required", strings.Join(alternatives, " and "))
}

func (t *tool) refusal(err error) reply {
	if t.refuse != nil {
		return t.refuse(err)
	}
	// With the name first, a refusal cannot start like a receipt.
	return reply{text: t.name + ": " + sentence(err), failed: true}
}
