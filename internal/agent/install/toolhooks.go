package install

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// The shape of a hook in the settings of Claude Code and Codex.
type (
	hookGroup struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}
	handler struct {
		Type    string  `json:"type"`
		Command string  `json:"command"`
		Timeout float64 `json:"timeout"`
		Async   bool    `json:"async,omitempty"`
	}
)

// owns tells winnow's entry for a hook from other tools', some of which have subcommands of the same names.
func (p *project) owns(h hook, command string) bool {
	before, _, found := strings.Cut(command+" ", " "+h.verb+" ")
	program := before[strings.LastIndex(before, "/")+1:]
	return found && (before == p.Command || strings.HasPrefix(program, "winnow") || strings.HasSuffix(program, " winnow")) ||
		h.flags != "" && strings.HasSuffix(command, " "+h.verb+h.flags)
}

func (p *project) commandOf(h hook) string { return p.Command + " " + h.verb + h.flags }

func (p *project) toolHookPart(path string, h hook) part {
	wanted := handler{Type: "command", Command: p.commandOf(h), Timeout: float64(h.timeout)}
	remove := func(text string) (string, error) {
		d, err := parseDocument(text)
		if err != nil || !p.removeHandlers(d, h) {
			return text, err
		}
		return d.String(), nil
	}
	add := func(text string) (string, error) {
		d, err := parseDocument(text)
		if err != nil {
			return text, err
		}
		if found := p.findHandlers(d, h); len(found) == 1 && found[0].Matcher == h.matcher && found[0].Hooks[0] == wanted {
			return text, nil
		}
		p.removeHandlers(d, h)
		events, err := child[*hujson.Object](d, d.root, 0, "hooks", "{}")
		if err != nil {
			return text, err
		}
		groups, err := child[*hujson.Array](d, events, 1, h.event, "[]")
		if err != nil {
			return text, err
		}
		d.append(groups, 2, hookGroup{h.matcher, []handler{wanted}})
		return d.String(), nil
	}
	return part{path: path, add: add, remove: remove}
}

// groupsOf returns nil for what the document lacks.
func groupsOf(d *document, event string) (events *hujson.Object, groups *hujson.Array) {
	if v := member(d.root, "hooks"); v != nil {
		events, _ = v.Value.(*hujson.Object)
	}
	if events != nil && member(events, event) != nil {
		groups, _ = member(events, event).Value.(*hujson.Array)
	}
	return events, groups
}

// findHandlers returns each of winnow's entries for h, as a group of one.
func (p *project) findHandlers(d *document, h hook) (found []hookGroup) {
	_, groups := groupsOf(d, h.event)
	if groups == nil {
		return nil
	}
	for _, element := range groups.Elements {
		var group hookGroup
		decode(element, &group) // another tool's odd entry leaves the rest filled in
		for _, entry := range group.Hooks {
			if p.owns(h, entry.Command) {
				found = append(found, hookGroup{group.Matcher, []handler{entry}})
			}
		}
	}
	return found
}

// removeHandlers also removes the containers that this empties. It reports whether anything changed.
func (p *project) removeHandlers(d *document, h hook) bool {
	if len(p.findHandlers(d, h)) == 0 {
		return false
	}
	events, groups := groupsOf(d, h.event)
	groups.Elements = slices.DeleteFunc(groups.Elements, func(element hujson.Value) bool {
		group, ok := element.Value.(*hujson.Object)
		if !ok || member(group, "hooks") == nil {
			return false
		}
		handlers, ok := member(group, "hooks").Value.(*hujson.Array)
		if !ok || len(handlers.Elements) == 0 {
			return false
		}
		handlers.Elements = slices.DeleteFunc(handlers.Elements, func(v hujson.Value) bool {
			var entry handler
			decode(v, &entry)
			return p.owns(h, entry.Command)
		})
		return len(handlers.Elements) == 0
	})
	if len(groups.Elements) == 0 && isBlank(groups.AfterExtra) {
		if deleteMember(events, h.event); len(events.Members) == 0 && isBlank(events.AfterExtra) {
			deleteMember(d.root, "hooks")
		}
	}
	return true
}
