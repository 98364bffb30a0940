package extract

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// dataclassParameters lists what a dataclass's own fields add to its constructor. Where the text leaves doubt, it takes anything.
func dataclassParameters(decorated, body syntax.Node) (parameters []facts.Param) {
	anything := []facts.Param{{Traits: facts.Rest}, {Traits: facts.KeywordRest}}
	options := withoutSpaces(decorated.FirstChild())
	if strings.Contains(options, "init=") || strings.Contains(options, "config=") || strings.Contains(options, "**") {
		return anything
	}
	var position facts.Traits
	if strings.Contains(options, "kw_only=True") {
		position = facts.KeywordOnly
	}
	for statement := range body.Children() {
		field := statement.FirstChild()
		if statement.Kind() == "if_statement" || statement.Kind() == "try_statement" {
			return anything
		} else if field.Kind() != "assignment" || !field.Child("type").Exists() {
			continue
		}
		annotation, value := withoutSpaces(field.Child("type")), withoutSpaces(field.Child("right"))
		maker := withoutSpaces(field.Child("right").Child("function"))
		isField := maker == "field" || maker == "dataclasses.field"
		parameter := facts.Param{Name: string(field.Child("left").Text()), Traits: position}
		switch {
		case strings.HasSuffix(annotation, "KW_ONLY"):
			position = facts.KeywordOnly
			continue
		case strings.Contains(annotation, "ClassVar") || isField && strings.Contains(value, "init=False"):
			continue
		case strings.Contains(annotation+value, "alias=") || strings.Contains(value, "kw_only=False"):
			return anything
		case strings.Contains(value, "kw_only=True"):
			parameter.Traits |= facts.KeywordOnly
		}
		if value != "" && (!isField || strings.Contains(value, "default") || strings.Contains(value, "**")) {
			parameter.Traits |= facts.Optional
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}
