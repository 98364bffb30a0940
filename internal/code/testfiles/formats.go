package testfiles

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// ParseSettings reads a settings file into nested maps. Of a script it gives the literals, and runs nothing.
func ParseSettings(name string, content []byte) (values map[string]any, err error) {
	content, values = textio.Source(content), map[string]any{}
	switch extension := path.Ext(name); {
	case extension == ".toml":
		err = toml.Unmarshal(content, &values)
	case extension == ".yml", extension == ".yaml":
		err = yaml.Unmarshal(content, &values)
	case extension == ".json", extension == ".jsonc":
		err = textio.UnmarshalJSONC(content, &values)
	case isScript(name):
		if root, ok := parse(name, content); ok {
			addLiterals(root, values)
		}
	default:
		values, _, err = ParseINI(string(content))
	}
	return values, err
}

func parse(name string, source []byte) (root syntax.Node, ok bool) {
	tree, err := syntax.Parse(syntax.LanguageOf(name), source)
	if err != nil {
		return root, false
	}
	return tree.Root(), true
}

var unescape = strings.NewReplacer(`\\`, `\`, `\`, "")

// addLiterals merges the objects below a node, so that it does not matter which call or array wraps them.
func addLiterals(node syntax.Node, into map[string]any) {
	if node.Kind() != "pair" {
		for child := range node.Children() {
			addLiterals(child, into)
		}
		return
	}
	key, value := strings.Trim(string(node.Child("key").Text()), `"'`), node.Child("value")
	add := func(n syntax.Node) {
		if text := string(n.Text()); strings.HasSuffix(n.Kind(), "string") && len(text) > 1 {
			list, _ := into[key].([]any)
			into[key] = append(list, unescape.Replace(text[1:len(text)-1]))
		}
	}
	add(value)
	if value.Kind() == "array" {
		for item := range value.Children() {
			add(item)
		}
	}
	if into[key] == nil {
		into[key] = map[string]any{}
	}
	if inner, ok := into[key].(map[string]any); ok {
		addLiterals(value, inner)
	}
}

// Statement is a section's heading or one setting, by the offset of its first line.
type Statement struct {
	Start   int
	Key     []string
	Heading bool
}

var (
	iniHeading = lazy.Regexp(`^\[([^\[\]#;]+)\]\s*(?:[#;][^\]]*)?$`)
	iniSetting = lazy.Regexp(`^([^\s\[=:][^=:]*?)\s*[=:](.*)$`)
	// oddBreak ends a line for some of Python's readers only.
	oddBreak = lazy.Regexp(`[\v\f\x1c-\x1f\x{85}\x{2028}\x{2029}]|\r[^\n]`)
)

// ParseINI refuses what pytest, tox and setuptools could read differently from each other.
func ParseINI(text string) (values map[string]any, statements []Statement, err error) {
	if oddBreak().MatchString(text) {
		return nil, nil, errors.New("a line ends in a control character")
	}
	var section map[string]any
	var name, key string
	values, end := map[string]any{}, 0
	for raw := range strings.Lines(text) {
		start, line := end, strings.TrimSpace(raw)
		end += len(raw)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		indented := !strings.HasPrefix(raw, line)
		heading, setting := iniHeading().FindStringSubmatch(line), iniSetting().FindStringSubmatch(line)
		switch {
		case indented && key != "":
			section[key] = fmt.Sprint(section[key], "\n", line)
		case !indented && heading != nil && values[heading[1]] == nil:
			name, key, section = heading[1], "", map[string]any{}
			values[name], statements = section, append(statements, Statement{start, []string{name}, true})
		case !indented && setting != nil && section != nil && section[setting[1]] == nil:
			key = setting[1]
			section[key] = strings.TrimSpace(setting[2])
			statements = append(statements, Statement{start, []string{name, key}, false})
		default:
			return nil, nil, fmt.Errorf("%q is repeated, or is not a heading or a setting", line)
		}
	}
	return values, statements, nil
}

// Lookup follows keys through nested maps. It gives nil for what is absent.
func Lookup(value any, keys ...string) any {
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// Strings lists the strings in a value, at any depth.
func Strings(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, Strings(item)...)
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, Strings(item)...)
		}
	}
	return all
}

// Tokens lists a file's code without its comments, and without the nodes that skip picks.
func Tokens(name string, source []byte, skip func(syntax.Node) bool) (tokens []string, ok bool) {
	var walk func(syntax.Node)
	walk = func(node syntax.Node) {
		if strings.HasSuffix(node.Kind(), "comment") || skip(node) {
			return
		}
		// A grammar may leave text, such as a string's, between a node's children.
		done, add := node.Start(), func(text []byte) {
			if len(bytes.TrimSpace(text)) > 0 {
				tokens = append(tokens, string(text))
			}
		}
		for child := range node.Children() {
			add(source[done:max(done, child.Start())])
			walk(child)
			done = child.End()
		}
		add(source[done:max(done, node.End())])
	}
	root, ok := parse(name, source)
	if ok {
		walk(root)
	}
	return tokens, ok
}
