package navigate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// Coverage says how much of some code is bound by a compiler, through the SCIP indexes that were loaded.
type Coverage struct {
	Files    int `json:"files"`
	Compiled int `json:"compiled"`
	Stale    int `json:"stale"` // indexed, but changed since, so bound as if they never were
}

func (c Coverage) String() string {
	text := fmt.Sprintf("the compiler's in %d of %s", c.Compiled, render.Count(c.Files, "file"))
	if c.Stale > 0 {
		text += fmt.Sprintf("; %d not as indexed", c.Stale)
	}
	return text
}

// LanguageCoverage is the Coverage of one language.
type LanguageCoverage struct {
	Language string `json:"language"`
	Coverage
	StaleFiles []string `json:"stale_files,omitempty"`
	Indexer    string   `json:"indexer,omitempty"` // a command that writes index.scip, if one is known
}

// indexers has a command by language, or by extension for those that we have no grammar for.
var indexers = map[string]string{
	"python":     "scip-python index . --project-name NAME",
	"go":         "scip-go",
	"typescript": "scip-typescript index",
	"tsx":        "scip-typescript index",
	"javascript": "scip-typescript index --infer-tsconfig",
	"java":       "scip-java index",
	"kotlin":     "scip-java index",
	"scala":      "scip-java index",
	"csharp":     "scip-dotnet index",
	"vb":         "scip-dotnet index",
	"c":          "scip-clang --compdb-path=compile_commands.json",
	"cpp":        "scip-clang --compdb-path=compile_commands.json",
	"rust":       "rust-analyzer scip .",
}

// coverageOf lists the languages of a Compiled snapshot's code, the one with most files first.
func coverageOf(s *index.Snapshot) []LanguageCoverage {
	counts := map[string]*LanguageCoverage{}
	for _, f := range s.Files() {
		name := strings.TrimPrefix(path.Ext(f.Path), ".")
		if f.Language != nil && f.Language.IsCode() {
			name = f.Language.Name
		} else if f.Language != nil || !s.WasCompiled(f.Path) && indexers[name] == "" {
			continue
		}
		if counts[name] == nil {
			counts[name] = &LanguageCoverage{Language: name, Indexer: indexers[name]}
		}
		if counts[name].Files++; f.IsCompiled() {
			counts[name].Compiled++
		} else if s.WasCompiled(f.Path) {
			counts[name].Stale++
			counts[name].StaleFiles = append(counts[name].StaleFiles, f.Path)
		}
	}
	languages := []LanguageCoverage{}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		languages = append(languages, *counts[name])
	}
	slices.SortStableFunc(languages, func(a, b LanguageCoverage) int { return cmp.Compare(b.Files, a.Files) })
	return languages
}

// totalCoverage is nil if no SCIP index is loaded.
func totalCoverage(s *index.Snapshot) *Coverage {
	if !s.HasSCIP() {
		return nil
	}
	var total Coverage
	for _, c := range coverageOf(s) {
		total = Coverage{total.Files + c.Files, total.Compiled + c.Compiled, total.Stale + c.Stale}
	}
	return &total
}
