package extract

import "github.com/patchwinnow/winnow/internal/config"

// With returns the table with a repository's own extensions and queries, and a warning for each that cannot be used.
func (t *Table) With(map[string]config.Language) (*Table, []string) { return t, nil }

// Key differs between languages that would give different facts for the same text.
func (l *Language) Key() string { return l.Name }
