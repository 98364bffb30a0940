package extract

import (
	"cmp"
	"slices"
)

// otherLanguages are those whose references are matched by name and by simple imports.
func otherLanguages() []*Language {
	const keyLimits = "2,000 keys a file, 32 deep"
	languages := slices.Concat(withProfile(Symbols, []*Language{
		{Name: "lua", Files: ".lua", Group: "core", Parser: "tree-sitter", Limits: "the grammar is older than Lua 5.4; functions in table constructors are not symbols", read: readTabled(luaGrammar)},
		{Name: "php", Files: ".php", Group: "web", Parser: "tree-sitter", Limits: "one namespace a file; the grammar is older than PHP 8.4", read: readTabled(phpGrammar)},
		{Name: "kotlin", Prefix: "kt", Files: ".kt .kts", Family: "jvm", Group: "systems", Parser: "tree-sitter", Limits: "types are not inferred; secondary constructors are not symbols", read: readTabled(kotlinGrammar)},
		{Name: "scala", Files: ".scala .sc", Family: "jvm", Group: "systems", Parser: "tree-sitter", Limits: "types and implicits are not inferred; infix calls count as uses", read: readTabled(scalaGrammar)},
		{Name: "swift", Files: ".swift", Group: "systems", Parser: "tree-sitter", Limits: "types are not inferred; a class's first base counts as its superclass", read: readTabled(swiftGrammar)},
	}), withProfile(Defs, []*Language{
		{Name: "ruby", Prefix: "rb", Files: ".rb .rake .gemspec Rakefile Gemfile", Group: "scripting", Parser: "tree-sitter", Limits: "methods made at run time are not seen", read: readTabled(rubyGrammar)},
		{Name: "bash", Prefix: "sh", Files: ".sh .bash .bashrc .bash_profile", Family: "shell", Group: "scripting", Parser: "tree-sitter", Limits: "a sourced path with a variable in it is not followed", read: readTabled(bashGrammar)},
		{Name: "zsh", Files: ".zsh .zshrc .zshenv .zprofile", Family: "shell", Group: "scripting", Parser: "tree-sitter's bash", Limits: "zsh's own syntax counts as errors", read: readTabled(bashGrammar)},
		{Name: "perl", Prefix: "pl", Files: ".pl .pm .t", Group: "scripting", Parser: "own lexer", Limits: "packages, subs, constants and our variables; a slash is told from a pattern by what comes before it", read: readPerl},
		{Name: "r", Files: ".R .r", Group: "scripting", Parser: "own lexer", Limits: "functions, top-level variables, and S4 and R6 classes", read: readR},
		{Name: "css", Files: ".css", Family: "css", Group: "web", Parser: "own lexer", Limits: "rules, keyframes and custom properties", read: readStyles},
		{Name: "scss", Files: ".scss", Family: "css", Group: "web", Parser: "own lexer", Limits: "as css, with mixins, functions and top-level variables; & is not expanded", read: readStyles},
		{Name: "sql", Files: ".sql", Group: "data", Parser: "own lexer", Limits: "CREATE statements and columns of any dialect; names match in the same case only", read: readSQL},
		{Name: "graphql", Prefix: "gql", Files: ".graphql .graphqls .gql", Group: "data", Parser: "gqlparser's lexer", Limits: "the fields that an operation selects are not references", read: readGraphQL},
		{Name: "proto", Files: ".proto", Group: "data", Parser: "own lexer", Limits: "types match by their last name", read: readProto},
		{Name: "terraform", Prefix: "hcl", Files: ".tf .tfvars", Family: "hcl", Group: "devops", Parser: "tree-sitter", Limits: "nested blocks without a label are not symbols", read: readTabled(hclGrammar)},
		{Name: "hcl", Files: ".hcl", Group: "devops", Parser: "tree-sitter", Limits: "read as terraform", read: readTabled(hclGrammar)},
		{Name: "dockerfile", Prefix: "docker", Files: "Dockerfile Containerfile .dockerfile", Group: "devops", Parser: "tree-sitter", Limits: "stages, ARG and ENV; the commands of RUN are not read", read: readTabled(dockerfileGrammar)},
	}), withProfile(Schema, []*Language{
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
