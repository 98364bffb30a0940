package mcp

import (
	"cmp"
	"errors"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/navigate"
)

// astTools are ast-mcp's. Package navigate's results for them already have its keys.
func astTools() []*tool {
	return []*tool{
		astTool("file_outline", "Show a file's declarations, keys or headings as a tree, without bodies.",
			"path* max_depth include_docstrings mode", "max_depth, mode", func(c call) (any, error) {
				return c.repo.Outline(c.ctx, navigate.OutlineRequest{
					Path: c.text("path"), MaxDepth: c.integer("max_depth"), Docstrings: c.flag("include_docstrings"), Mode: c.text("mode"), MaxTokens: c.tokens("max_tokens"),
				})
			}, text("path"), count("max_depth"), flag("include_docstrings"), choice("mode", "full", "names")),
		astTool("get_symbol", "Read one definition by name, key path or heading slug. An ambiguous name gives candidates.",
			"name* path line mode", "path, line, mode", getSymbol, text("name"), text("path"), count("line"), choice("mode", "source", "signature", "doc")),
		astTool("search_symbols", "Find symbols whose name holds some text.",
			"query* kind lang group path_glob limit", "kind, lang, group, path_glob, limit", searchSymbols,
			text("query"), text("kind"), text("lang"), text("group"), text("path_glob"), limit()),
		astTool("get_docstrings", "Read docs without bodies. Give either a file's path or some symbols.",
			"path symbols", "symbols", func(c call) (any, error) {
				return c.repo.Docstrings(c.ctx, navigate.DocstringsRequest{Path: c.text("path"), Symbols: c.texts("symbols"), MaxTokens: c.tokens("max_tokens")})
			}, text("path"), texts("symbols")),
		astTool("list_imports", "List a file's imports and exports; for a document, its links.",
			"path*", "max_tokens", func(c call) (any, error) {
				return c.repo.Imports(c.ctx, navigate.ImportsRequest{Path: c.text("path"), MaxTokens: c.tokens("max_tokens")})
			}, text("path")),
		astTool("ast_query", "Run a tree-sitter query on a file.",
			"path* query* captures", "query, captures", func(c call) (any, error) {
				return c.repo.Query(c.ctx, navigate.QueryRequest{Path: c.text("path"), Query: c.text("query"), Captures: c.texts("captures"), MaxTokens: c.tokens("max_tokens")})
			}, text("path"), text("query"), texts("captures")),
	}
}

// trimmedBytes is the room that is kept to say that an answer was trimmed.
const trimmedBytes = 100

// astTool puts a result or a problem into ast-mcp's envelope. narrowWith names the arguments that shorten a trimmed answer.
func astTool(name, description, takes, narrowWith string, ask func(call) (any, error), params ...param) *tool {
	run := func(c call) (reply, error) {
		result, err := ask(c)
		code := astCode(err)
		if err != nil && code == "" {
			return reply{}, err
		}
		answer := asObject(result)
		if answer == nil {
			answer = object{}
		}
		problems := []any{}
		if err != nil {
			problems = append(problems, object{"code": code, "path": optional[string](c.arguments, "path"), "detail": sentence(err)})
		}
		for _, miss := range value[[]any](answer, "unresolved") {
			problems = append(problems, object{"code": "not_found", "path": nil, "detail": miss.(object)["reason"]})
		}
		if note := value[object](answer, "receipt")["note"]; note != nil && note != "" {
			answer["note"] = note
		}
		delete(answer, "receipt")
		delete(answer, "unresolved")
		answer["errors"] = problems
		// Package navigate keeps to the budget but for searches, so elsewhere this seldom cuts.
		if cut := fitJSON(answer, cmp.Or(c.tokens("max_tokens"), 4000)*charactersPerToken-trimmedBytes); len(cut) > 0 {
			answer["truncated"], answer["cut"] = true, cut
		}
		if answer["truncated"] = answer["truncated"] == true; answer["truncated"] == true {
			answer["narrow_with"] = narrowWith
		}
		return reply{text: encode(answer)}, nil
	}
	return &tool{name: name, description: description, params: append(params, count("max_tokens")), operations: only(takes+" max_tokens", run)}
}

// astCode is "" for an error that is the request's fault, or nobody's.
func astCode(err error) string {
	switch {
	case errors.Is(err, navigate.ErrBadQuery):
		return "bad_query"
	case errors.Is(err, navigate.ErrNoGrammar):
		return "no_grammar"
	case errors.Is(err, navigate.ErrNoLanguage):
		return "unsupported_lang"
	case errors.Is(err, navigate.ErrNotFound) && strings.HasSuffix(err.Error(), "too_large"):
		return "too_large"
	case errors.Is(err, navigate.ErrNotFound):
		return "not_found"
	}
	return ""
}

func getSymbol(c call) (any, error) {
	found, err := c.repo.Symbol(c.ctx, navigate.SymbolRequest{
		Name: c.text("name"), Path: c.text("path"), Line: c.integer("line"), Mode: c.text("mode"), MaxTokens: c.tokens("max_tokens"),
	})
	return cmp.Or(found, &navigate.Definitions{}), err
}

func searchSymbols(c call) (any, error) {
	found, err := c.repo.FindSymbol(c.ctx, navigate.FindRequest{
		Name: c.text("query"), Kind: c.text("kind"), Language: c.text("lang"), Group: c.text("group"), PathGlob: c.text("path_glob"), Limit: c.integer("limit"),
	})
	if err != nil {
		return nil, err
	}
	hits := each(found.Matches, func(card navigate.Card) any {
		hit := object{
			"name": card.Name, "qualified_name": card.Qualified, "kind": facts.Kind(card.Kind).Brief(), "lang": card.Language, "path": card.Path,
			"start_line": card.StartLine, "end_line": card.EndLine, "signature": card.Signature,
		}
		for _, language := range extract.BuiltIn().Languages() {
			if language.Name == card.Language {
				hit["group"], hit["profile"] = language.Group, language.Profile
			}
		}
		return hit
	})
	return object{"receipt": found.Receipt, "hits": hits, "total_matches": found.Total, "truncated": found.Omitted > 0}, nil
}
