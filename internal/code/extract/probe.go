package extract

import (
	"errors"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// snippet declares something with the name probe.
func (l *Language) snippet() string {
	for names, text := range map[string]string{
		"python scala":              "def probe(): Unit = 1\n",
		"javascript typescript tsx": "function probe() {}\n",
		"go":                        "package p\n\nfunc probe() {}\n",
		"java csharp kotlin swift":  "class probe {}\n",
		"rust":                      "fn probe() {}\n",
		"c cpp":                     "void probe(void) {}\n",
		"lua":                       "function probe() end\n",
		"php":                       "<?php function probe() {}\n",
		"ruby":                      "def probe\nend\n",
		"bash zsh":                  "probe() { true; }\n",
		"perl":                      "sub probe {}\n",
		"r toml terraform hcl":      "probe = 1\n",
		"css scss":                  "probe { top: 0 }\n",
		"sql":                       "CREATE TABLE probe (id INT);\n",
		"graphql":                   "scalar probe\n",
		"proto":                     "message probe {}\n",
		"dockerfile":                "FROM scratch AS probe\n",
		"json json5 yaml":           `{"probe": 1}`,
		"xml":                       "<probe/>\n",
		"csv":                       "probe\n1\n",
		"markdown":                  "# probe\n",
		"html":                      "<h1>probe</h1>\n",
	} {
		if isAmong(l.Name, names) {
			return text
		}
	}
	return ""
}

// Probe reads a snippet, to show that the language works in this build.
func (l *Language) Probe() error {
	file, err := l.Read([]byte(l.snippet()))
	if err == nil && (len(file.ErrorLines) > 0 || !slices.ContainsFunc(file.Symbols, func(s facts.Symbol) bool { return s.Name == "probe" })) {
		return errors.New("it misread " + strings.TrimSpace(l.snippet()))
	}
	return err
}
