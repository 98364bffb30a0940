// Package syntax is the one parse layer: it turns bytes into immutable trees and normal forms.
// It is the only importer of tree-sitter, and everything in it is safe for concurrent use.
package syntax

import (
	"path"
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

	files     string                  // extensions and whole file names, separated by spaces
	load      func() *sitter.Language // nil for JSON, which the standard library reads
	form      normalizer
	overflows func(src []byte) bool // finds input that would crash the grammar

	once   sync.Once
	loaded *grammar
}

var languages = []*Language{
	{Name: "python", files: ".py .pyi .pyw", load: python.GetLanguage, form: pythonRules},
	{Name: "javascript", files: ".js .jsx .mjs .cjs", load: javascript.GetLanguage, form: scriptRules},
	{Name: "typescript", files: ".ts .mts .cts", load: typescript.GetLanguage, form: scriptRules},
	{Name: "tsx", files: ".tsx", load: tsx.GetLanguage, form: scriptRules},
	{Name: "go", files: ".go", load: golang.GetLanguage, form: goNormalizer{}},
	{Name: "java", files: ".java", load: java.GetLanguage, form: javaRules},
	{Name: "ruby", files: ".rb .rake .gemspec Rakefile Gemfile", load: ruby.GetLanguage, form: rubyRules, overflows: overflowsHeredocs(false)},
	{Name: "rust", files: ".rs", load: rust.GetLanguage, form: rustRules},
	{Name: "c", files: ".c .h", load: c.GetLanguage, form: cRules},
	{Name: "cpp", files: ".cpp .cc .cxx .hpp .hh .hxx", load: cpp.GetLanguage, form: cRules},
	{Name: "lua", files: ".lua", load: lua.GetLanguage, form: luaRules},
	{Name: "bash", files: ".sh .bash", load: bash.GetLanguage, form: bashRules, overflows: overflowsHeredocs(true)},
	{Name: "php", files: ".php", load: php.GetLanguage, form: phpRules},
	{Name: "kotlin", files: ".kt .kts", load: kotlin.GetLanguage, form: kotlinRules, overflows: overflowsTemplates},
	{Name: "swift", files: ".swift", load: swift.GetLanguage, form: swiftRules},
	{Name: "scala", files: ".scala .sc", load: scala.GetLanguage, form: scalaRules},
	{Name: "csharp", files: ".cs", load: csharp.GetLanguage, form: csharpRules},
	{Name: "json", files: ".json", form: jsonNormalizer{}},
	{Name: "toml", files: ".toml", load: toml.GetLanguage, form: tomlRules},
	{Name: "yaml", files: ".yaml .yml", load: yaml.GetLanguage, form: yamlRules, overflows: overflowsIndents},
	{Name: "hcl", files: ".hcl .tf .tfvars", load: hcl.GetLanguage, form: hclRules},
	{Name: "sql", files: ".sql", load: sql.GetLanguage, form: sqlRules},
	{Name: "css", files: ".css", load: css.GetLanguage, form: cssRules},
	{Name: "html", files: ".html .htm", load: html.GetLanguage, form: htmlRules},
	{Name: "protobuf", files: ".proto", load: protobuf.GetLanguage, form: protobufRules},
	{Name: "dockerfile", files: ".dockerfile Dockerfile Containerfile", load: dockerfile.GetLanguage, form: dockerfileRules},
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

// grammar loads the language on first use, so that start-up pays for none.
func (l *Language) grammar() *grammar {
	l.once.Do(func() {
		l.loaded = newGrammar(l.load())
		l.loaded.name = l.Name
	})
	return l.loaded
}
