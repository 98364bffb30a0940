package extract

import (
	"cmp"
	"slices"
)

// otherLanguages are those whose references are matched by name and by simple imports.
func otherLanguages() []*Language {
	const keyLimits = "2,000 keys a file, 32 deep"
	languages := slices.Concat(withProfile(Schema, []*Language{
		{Name: "json", Files: ".json .jsonc .jsonl .ndjson .webmanifest", Group: "data", Parser: "own JSON5 parser", Limits: keyLimits + "; comments are allowed", read: readJSON},
		{Name: "json5", Files: ".json5", Group: "data", Parser: "own JSON5 parser", Limits: keyLimits, read: readJSON},
		{Name: "yaml", Files: ".yaml .yml", Group: "data", Parser: "go-yaml", Limits: keyLimits + "; aliases and merges are not expanded", read: readYAML},
		{Name: "toml", Files: ".toml", Group: "data", Parser: "tree-sitter", Limits: keyLimits + "; TOML 1.0", read: readTOML},
		{Name: "xml", Files: ".xml .xsd .xsl .xslt .svg .csproj .plist", Group: "data", Parser: "encoding/xml", Limits: keyLimits + "; DTDs are not read", read: readXML},
		{Name: "csv", Files: ".csv .tsv", Group: "data", Parser: "encoding/csv", Limits: "2,000 columns; the first row that is no title is the header", read: readCSV},
	}), withProfile(Outline, []*Language{
		{Name: "markdown", Prefix: "md", Files: ".md .markdown .mdx", Group: "docs", Parser: "goldmark", Limits: "HTML inside it is not read; 2,000 inline marks a paragraph", read: readMarkdown},
		{Name: "html", Files: ".html .htm", Group: "web", Parser: "x/net/html tokenizer", Limits: "scripts and styles inside it are not read", read: readHTML},
	}))
	for _, lang := range languages {
		lang.Prefix, lang.Family = cmp.Or(lang.Prefix, lang.Name), cmp.Or(lang.Family, lang.Name)
	}
	return languages
}

func withProfile(profile Profile, languages []*Language) []*Language {
	for _, lang := range languages {
		lang.Profile = profile
	}
	return languages
}
