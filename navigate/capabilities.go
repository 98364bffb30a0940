package navigate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// Capabilities is what this build can do, and the settings that hold for a repository.
type Capabilities struct {
	Answer
	Version         string            `json:"version"`
	Languages       []Named           `json:"languages"`
	Extensions      map[string]string `json:"extensions"`
	ScopedLanguages []string          `json:"scope_analysed_languages"`
	LintChecks      []Named           `json:"lint_checks"`
	Config          json.RawMessage   `json:"effective_config"`
	Caps            map[string]int    `json:"caps"`
}

// Named is a language with its profile, or a lint check with its input.
type Named struct {
	Name    string `json:"name"`
	Profile string `json:"profile,omitempty"`
	Input   string `json:"input,omitempty"`
}

// Capabilities describes the build and the settings.
func (r *Repo) Capabilities(ctx context.Context) (*Capabilities, error) {
	return ask(ctx, r, func(v *view) (*Capabilities, error) {
		c := &Capabilities{Version: version.String(), Extensions: map[string]string{}, Caps: map[string]int{
			"max_walk_files": index.MaxFiles, "max_output_tokens": answerBudget, "max_budget_tokens": maxBudget, "max_expand_symbols": mostBodies,
			"max_history_commits": mostCommits, "max_test_companions": companionsShown, "test_companion_depth": companionHops, "max_context_lines": maxContext,
		}}
		for _, lang := range v.Languages.Languages() {
			if c.Languages = append(c.Languages, Named{Name: lang.Name, Profile: string(lang.Profile)}); lang.Scoped {
				c.ScopedLanguages = append(c.ScopedLanguages, lang.Name)
			}
			for file := range strings.FieldsSeq(lang.Files) {
				c.Extensions[file] = v.Languages.Of(file).Name
			}
		}
		for _, check := range lint.Checks() {
			c.LintChecks = append(c.LintChecks, Named{Name: check.Name, Input: string(check.Input)})
		}
		var err error
		c.Config, err = json.Marshal(v.Config)
		return c, err
	})
}

// Text renders the result.
func (c *Capabilities) Text() string {
	names := func(list []Named) string {
		var names []string
		for _, named := range list {
			names = append(names, named.Name)
		}
		return strings.Join(names, ", ")
	}
	p := c.newPage()
	p.line("winnow %s", c.Version)
	p.line("languages: %s", names(c.Languages))
	p.line("references bound by scopes and imports: %s", strings.Join(c.ScopedLanguages, ", "))
	p.line("lint checks: %s", names(c.LintChecks))
	p.line("settings: %s", c.Config)
	for _, name := range slices.Sorted(maps.Keys(c.Caps)) {
		p.line("%s: %d", name, c.Caps[name])
	}
	return p.String()
}
