// Package config reads a repository's settings: winnow.toml, and agentless-mcp's .agentless-mcp.json beneath it.
package config

// Config is the merged settings. Every key is optional, and Load fills in the defaults.
type Config struct {
	TestCmd string `json:"test_cmd" toml:"test_cmd"`

	MapBudget       int                 `json:"map_budget" toml:"map_budget"` // 0 to choose by the repository's size
	MaxFiles        int                 `json:"max_files" toml:"max_files"`
	Granularity     string              `json:"granularity" toml:"granularity"`
	Docstrings      bool                `json:"docstrings" toml:"docstrings"`
	Stoplist        []string            `json:"stoplist,omitempty" toml:"stoplist"`
	RelationWeights bool                `json:"relation_weights" toml:"relation_weights"`
	Languages       map[string]Language `json:"languages,omitempty" toml:"languages"`
	Layers          []Layer             `json:"layers,omitempty" toml:"layers"`
	EntryPoints     []string            `json:"entry_points,omitempty" toml:"entry_points"` // globs of paths, or of path::name

	ComplexityThreshold int               `json:"complexity_threshold" toml:"complexity_threshold"`
	BoundaryGlobs       []string          `json:"boundary_globs,omitempty" toml:"boundary_globs"`
	Silence             []Silence         `json:"silence,omitempty" toml:"silence"`
	ErosionGate         map[string]string `json:"erosion_gate,omitempty" toml:"erosion_gate"`
	SafeEdit            SafeEdit          `json:"safe_edit" toml:"safe_edit"`
}

// Language adds to the built-in language of the same name.
type Language struct {
	Files   []string `json:"files,omitempty" toml:"files"`     // extensions with their dot, or whole file names
	Queries []string `json:"queries,omitempty" toml:"queries"` // tree-sitter queries that capture further symbols
}

// Layer names a part of the code. A layer may import only from those listed before it.
type Layer struct {
	Name  string   `json:"name" toml:"name"`
	Paths []string `json:"paths,omitempty" toml:"paths"`
}

// Silence turns lint checks off for some paths: all checks if it names none.
type Silence struct {
	Paths  []string `json:"paths,omitempty" toml:"paths"`
	Checks []string `json:"checks,omitempty" toml:"checks"`
}

// SafeEdit tunes the safe-edit hook. Zero values mean that the sensitivity decides.
type SafeEdit struct {
	Enabled       *bool  `json:"enabled,omitempty" toml:"enabled"`
	Sensitivity   string `json:"sensitivity,omitempty" toml:"sensitivity"`
	MinDependents int    `json:"min_dependents,omitempty" toml:"min_dependents"`
	Percentile    int    `json:"percentile,omitempty" toml:"percentile"`
}

// Default is the settings of a repository that has none.
func Default() Config { return Config{MaxFiles: 10, Granularity: "function", ComplexityThreshold: 10} }
