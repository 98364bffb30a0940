package mcp

import (
	"errors"
	"slices"

	"github.com/patchwinnow/winnow/navigate"
)

// defaultTools are agentless-mcp's, and two of our own.
func defaultTools() []*tool {
	tools := []*tool{orientTool(), graphTool(), symbolsTool(), readTool(), impactTool(), checkPatchTool(), {
		name:        "find_referencing_symbols",
		description: "List the uses of a symbol by file, each with the symbol around it. Uses bound through scopes and imports come first; matches by name alone are marked.",
		params:      []param{target(), limit(), flag("shared_callers").about("Also rank the symbols that the same callers use")},
		operations: only("target* limit shared_callers", func(c call) (reply, error) {
			return plain(c.repo.Refs(c.ctx, navigate.RefsRequest{Target: c.text("target"), Limit: c.integer("limit"), SharedCallers: c.flag("shared_callers")}))
		}),
		eager: true,
	}, {
		name:        "history",
		description: "List the commits that changed a symbol's lines, newest first, with their messages.",
		params:      []param{target(), limit(), budget()},
		operations: only("target* limit budget", func(c call) (reply, error) {
			return plain(c.repo.History(c.ctx, navigate.HistoryRequest{Target: c.text("target"), Limit: c.integer("limit"), Budget: c.tokens("budget")}))
		}),
	}, {
		name:        "capabilities",
		description: "Show the languages, limits and settings in force.",
		operations:  only("", func(c call) (reply, error) { return plain(c.repo.Capabilities(c.ctx)) }),
		eager:       true,
	}}
	for _, t := range tools {
		t.listsRoot = true
	}
	return tools
}

func target() param       { return text("target").about("Stable id, qualified name, name or path:line") }
func limit() param        { return integer("limit", 1, 500) }
func budget() param       { return integer("budget", 200, 64000).about("Tokens") }
func contextLines() param { return integer("context_lines", 0, 200) }

// tokens reads a budget. An operation that knows of the ceiling drops what matters least, rather than what comes last.
func (a arguments) tokens(name string) int { return min(a.integer(name), roomTokens) }

func orientTool() *tool {
	t := graphTool()
	t.name, t.eager, t.unlisted = "orient", true, false
	t.description = `Get your bearings in a repository. Operations:
map(focus, budget, limit, granularity): the files that matter most, with signatures and related tests. Start here.
communities(resolution, limit): groups of files that use each other.
cycles(limit): import cycles.
health(limit): orphans, unused exports, hubs, complex functions.
diagram(focus, max_nodes, max_edges, group_by_communities, resolution): files and dependencies in Mermaid.
path(source, target, include_unique, include_ambiguous): how two symbols or files connect; the flags also follow matches by name.`
	t.params = append(t.params, budget(), choice("granularity", "function", "file", "body"))
	t.operations = slices.Insert(t.operations, 0, operation{"map", "focus budget limit granularity", func(c call) (reply, error) {
		return plain(c.repo.Map(c.ctx, navigate.MapRequest{Focus: c.texts("focus"), Budget: c.tokens("budget"), MaxFiles: c.integer("limit"), Granularity: c.text("granularity")}))
	}})
	return t
}

// graphTool is where agentless-mcp's versions after 0.11.0rc1 keep five of orient's operations.
func graphTool() *tool {
	return &tool{
		name: "graph", unlisted: true, everywhere: "no_cache",
		params: []param{
			textOrTexts("focus").about("Paths, symbols, traceback frames or rare words"), limit(), positive("resolution", 100),
			integer("max_nodes", 1, 500), integer("max_edges", 0, 500), flag("group_by_communities"),
			text("source"), text("target"), flag("include_unique"), flag("include_ambiguous"), flag("no_cache"),
		},
		operations: []operation{
			{"communities", "resolution limit", func(c call) (reply, error) {
				return plain(c.repo.Communities(c.ctx, navigate.CommunitiesRequest{Resolution: c.number("resolution"), Limit: c.integer("limit")}))
			}},
			{"cycles", "limit", func(c call) (reply, error) {
				return plain(c.repo.Cycles(c.ctx, navigate.CyclesRequest{Limit: c.integer("limit")}))
			}},
			{"health", "limit", func(c call) (reply, error) {
				return plain(c.repo.Health(c.ctx, navigate.HealthRequest{Limit: c.integer("limit")}))
			}},
			{"diagram", "focus max_nodes max_edges group_by_communities resolution", func(c call) (reply, error) {
				return plain(c.repo.Diagram(c.ctx, navigate.DiagramRequest{
					Focus: append(c.texts("focus"), "")[0], MaxNodes: c.integer("max_nodes"), MaxEdges: optional[int](c.arguments, "max_edges"),
					Communities: c.flag("group_by_communities"), Resolution: c.number("resolution"),
				}))
			}},
			{"path", "source* target* include_unique include_ambiguous", func(c call) (reply, error) {
				return plain(c.repo.Path(c.ctx, navigate.PathRequest{
					Source: c.text("source"), Target: c.text("target"), IncludeUnique: c.flag("include_unique"), IncludeAmbiguous: c.flag("include_ambiguous"),
				}))
			}},
		},
	}
}

// plainUnless is plain for a result that may have nothing but the reasons why it has no data.
func plainUnless(empty bool, result interface{ Text() string }, err error) (reply, error) {
	answer, err := plain(result, err)
	answer.failed = empty
	return answer, err
}

func symbolsTool() *tool {
	return &tool{
		name: "symbols", eager: true, everywhere: "no_cache",
		description: `Find and read declarations without reading whole files. Operations:
find(name, kind, limit): symbols whose name holds some text, with their stable ids.
overview(paths, docstrings): files' imports and signatures, without bodies.
expand(stable_ids, limit): symbols' source.
explain(target, limit): a symbol with what it uses and what uses it.
locate(path, locations, context_lines): turns "class: C", "function: f", "C.f", "line: N" or "variable: V" into ids and source.`,
		params: []param{
			text("name"), text("kind").about("Such as function, method, class, constant or key"), limit(), texts("paths"), flag("docstrings"),
			texts("stable_ids"), target(), text("path"), texts("locations"), contextLines(), flag("no_cache"),
		},
		operations: []operation{
			{"find", "name* kind limit", func(c call) (reply, error) {
				return plain(c.repo.FindSymbol(c.ctx, navigate.FindRequest{Name: c.text("name"), Kind: c.text("kind"), Limit: c.integer("limit")}))
			}},
			{"overview", "paths* docstrings", func(c call) (reply, error) {
				s, err := c.repo.Skeleton(c.ctx, navigate.SkeletonRequest{Paths: c.texts("paths"), Docstrings: optional[bool](c.arguments, "docstrings")})
				return plainUnless(err == nil && !slices.ContainsFunc(s.Files, func(f navigate.FileSkeleton) bool { return f.Error == "" }), s, err)
			}},
			{"expand", "stable_ids* limit", func(c call) (reply, error) {
				e, err := c.repo.Expand(c.ctx, navigate.ExpandRequest{Targets: c.texts("stable_ids"), Limit: c.integer("limit")})
				return plainUnless(err == nil && len(e.Symbols) == 0, e, err)
			}},
			{"explain", "target* limit", func(c call) (reply, error) {
				e, err := c.repo.Explain(c.ctx, navigate.ExplainRequest{Target: c.text("target"), Limit: c.integer("limit")})
				return plainUnless(err == nil && e.Symbol == nil, e, err)
			}},
			{"locate", "path* locations* context_lines", func(c call) (reply, error) {
				l, err := c.repo.ResolveLocations(c.ctx, navigate.LocateRequest{Path: c.text("path"), Locations: c.texts("locations"), Context: optional[int](c.arguments, "context_lines")})
				return plainUnless(err == nil && len(l.Spans) == 0, l, err)
			}},
		},
	}
}

func readTool() *tool {
	return &tool{
		name: "read", eager: true,
		description: `Read lines or list files. Operations:
slice(path, lines or whole_file, context_lines): numbered lines under the headers of the symbols around them.
dir(path, depth, max_entries): the files that git does not ignore.`,
		params: []param{
			text("path"), lineRanges("lines").about("[start, end] pairs, inclusive"), flag("whole_file"), contextLines(),
			integer("depth", 1, 20), integer("max_entries", 1, 20000),
		},
		operations: []operation{
			{"slice", "path* lines whole_file context_lines", func(c call) (reply, error) {
				lines := value[[][2]int](c.arguments, "lines")
				if len(lines) > 0 == c.flag("whole_file") {
					return reply{}, errors.New("slice needs either lines, such as [[10, 40]], or whole_file: true")
				}
				return plain(c.repo.Slice(c.ctx, navigate.SliceRequest{Path: c.text("path"), Lines: lines, Context: optional[int](c.arguments, "context_lines"), MaxTokens: roomTokens}))
			}},
			{"dir", "path depth max_entries", func(c call) (reply, error) {
				return plain(c.repo.Tree(c.ctx, navigate.TreeRequest{Path: c.text("path"), Depth: c.integer("depth"), MaxEntries: c.integer("max_entries")}))
			}},
		},
	}
}
