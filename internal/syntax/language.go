// Package syntax is the one parse layer: it turns bytes into immutable trees and normal forms.
// It is the only importer of tree-sitter, and everything in it is safe for concurrent use.
package syntax

import (
	"path"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/bash"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/css"
	"github.com/smacker/go-tree-sitter/dockerfile"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/hcl"
	"github.com/smacker/go-tree-sitter/html"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/kotlin"
	"github.com/smacker/go-tree-sitter/lua"
	"github.com/smacker/go-tree-sitter/php"
	"github.com/smacker/go-tree-sitter/protobuf"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/scala"
	"github.com/smacker/go-tree-sitter/sql"
	"github.com/smacker/go-tree-sitter/swift"
	"github.com/smacker/go-tree-sitter/toml"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
	"github.com/smacker/go-tree-sitter/yaml"
)

// A Language is a file format that this package can read.
type Language struct {
	Name string

	files string                  // extensions and whole file names, separated by spaces
	load  func() *sitter.Language // nil for JSON, which the standard library reads

	once   sync.Once
	loaded *grammar
}

var languages = []*Language{
	{Name: "python", files: ".py .pyi .pyw", load: python.GetLanguage},
	{Name: "javascript", files: ".js .jsx .mjs .cjs", load: javascript.GetLanguage},
	{Name: "typescript", files: ".ts .mts .cts", load: typescript.GetLanguage},
	{Name: "tsx", files: ".tsx", load: tsx.GetLanguage},
	{Name: "go", files: ".go", load: golang.GetLanguage},
	{Name: "java", files: ".java", load: java.GetLanguage},
	{Name: "ruby", files: ".rb .rake .gemspec Rakefile Gemfile", load: ruby.GetLanguage},
	{Name: "rust", files: ".rs", load: rust.GetLanguage},
	{Name: "c", files: ".c .h", load: c.GetLanguage},
	{Name: "cpp", files: ".cpp .cc .cxx .hpp .hh .hxx", load: cpp.GetLanguage},
	{Name: "lua", files: ".lua", load: lua.GetLanguage},
	{Name: "bash", files: ".sh .bash", load: bash.GetLanguage},
	{Name: "php", files: ".php", load: php.GetLanguage},
	{Name: "kotlin", files: ".kt .kts", load: kotlin.GetLanguage},
	{Name: "swift", files: ".swift", load: swift.GetLanguage},
	{Name: "scala", files: ".scala .sc", load: scala.GetLanguage},
	{Name: "csharp", files: ".cs", load: csharp.GetLanguage},
	{Name: "json", files: ".json"},
	{Name: "toml", files: ".toml", load: toml.GetLanguage},
	{Name: "yaml", files: ".yaml .yml", load: yaml.GetLanguage},
	{Name: "hcl", files: ".hcl .tf .tfvars", load: hcl.GetLanguage},
	{Name: "sql", files: ".sql", load: sql.GetLanguage},
	{Name: "css", files: ".css", load: css.GetLanguage},
	{Name: "html", files: ".html .htm", load: html.GetLanguage},
	{Name: "protobuf", files: ".proto", load: protobuf.GetLanguage},
	{Name: "dockerfile", files: ".dockerfile Dockerfile Containerfile", load: dockerfile.GetLanguage},
}

var languageByFile = sync.OnceValue(func() map[string]*Language {
	byFile := map[string]*Language{}
	for _, lang := range languages {
		for file := range strings.FieldsSeq(lang.files) {
			byFile[file] = lang
		}
	}
	return byFile
})

// LanguageOf returns the language of a slash-separated path, or nil when there is none.
func LanguageOf(file string) *Language {
	if lang := languageByFile()[path.Base(file)]; lang != nil {
		return lang
	}
	return languageByFile()[path.Ext(file)]
}

// Languages returns every language, in a fixed order.
func Languages() []*Language { return slices.Clone(languages) }

// grammar loads the language on first use, so that start-up pays for none.
func (l *Language) grammar() *grammar {
	l.once.Do(func() { l.loaded = newGrammar(l.load()) })
	return l.loaded
}
