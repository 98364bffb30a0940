package mcp

import (
	"errors"

	"github.com/patchwinnow/winnow/navigate"
)

func checkPatchTool() *tool {
	return &tool{
		name: "check_patch",
		description: "Try a patch in memory before you write it: whether it applies, what lint finds, and the symbols and tests that it reaches. " +
			"Takes a unified diff, SEARCH/REPLACE blocks and other common formats. Runs nothing, not even Python's compiler.",
		params: []param{text("patch"), base(), limit()},
		operations: only("patch* base limit", func(c call) (reply, error) {
			return plain(c.repo.CheckPatch(c.ctx, navigate.CheckPatchRequest{Patch: c.text("patch"), Base: c.text("base"), Limit: c.integer("limit")}))
		}),
	}
}

func base() param       { return text("base").about("The patch's revision; default: the files on disk") }
func intent() param     { return text("intent").about("Keep only what has any of these words") }
func confidence() param { return choice("confidence", "confirmed", "likely", "potential") }

func task(name string) param { return choice(name, "fix", "extend", "refactor", "understand") }
func direction() param       { return choice("direction", "both", "ancestors", "descendants") }
func strategy() param        { return choice("strategy", "combined", "dependency", "importance") }

func impactTool() *tool {
	return &tool{
		name: "impact",
		description: `What a change can break, and what the code rests on. Operations (all but context take limit):
blast_radius(target, confidence, depth, intent): all that depends on a symbol or file, with a risk score.
importers(target, edge_kinds, depth, intent): what refers to it directly, or within depth.
logic_slice(targets, level, intent): what symbols need; level 2 direct, 3 all, 4 with source.
context(target, task, budget): what to read before working on it.
search(query, regex, strategy, kind, file_pattern, budget): code that some words describe.
hierarchy(target, direction): ancestors and descendants of a type, or of all.
importance(kind, file_pattern, damping): symbols by PageRank.
dead_code(program, include_tests, min_confidence, intent): what no entry point reaches; program: exports do not count.
layers(layer): files by layer, and imports that point upwards.
why(target): its commits, with reverts.
hotspots(target, path_glob, include_tests): complexity times churn.
changed, pr_impact(confidence), affected_tests(distance): the symbols, dependents or tests of a change, named by since (default HEAD~1) or by patch and base.`,
		params: []param{
			target(), texts("targets"), limit(), confidence(), count("depth"), intent(), texts("edge_kinds"), integer("level", 1, 4), task("task"), budget(),
			text("query"), flag("regex"), strategy(), text("kind"), text("file_pattern"), direction(), number("damping", 0, 1),
			flag("program"), flag("include_tests"), positive("min_confidence", 1), text("layer"), text("path_glob"),
			text("since"), text("patch"), base(), count("distance"),
		},
		operations: append(symbolAnalyses(), changeAnalyses()...),
	}
}

func symbolAnalyses() []operation {
	return []operation{
		{"blast_radius", "target* confidence depth intent limit", func(c call) (reply, error) {
			return plain(c.repo.BlastRadius(c.ctx, navigate.BlastRadiusRequest{
				Target: c.text("target"), Confidence: c.text("confidence"), Depth: c.integer("depth"), Intent: c.text("intent"), Limit: c.integer("limit"),
			}))
		}},
		{"importers", "target* edge_kinds depth intent limit", func(c call) (reply, error) {
			return plain(c.repo.Importers(c.ctx, navigate.ImportersRequest{
				Target: c.text("target"), EdgeKinds: c.texts("edge_kinds"), Transitive: c.integer("depth") > 0, Depth: c.integer("depth"),
				Intent: c.text("intent"), Limit: c.integer("limit"),
			}))
		}},
		{"logic_slice", "targets* level intent limit", func(c call) (reply, error) {
			return plain(c.repo.LogicSlice(c.ctx, navigate.LogicSliceRequest{Targets: c.texts("targets"), Level: c.integer("level"), Intent: c.text("intent"), Limit: c.integer("limit")}))
		}},
		{"context", "target* task budget", func(c call) (reply, error) {
			return plain(c.repo.TaskContext(c.ctx, navigate.TaskContextRequest{Target: c.text("target"), Task: c.text("task"), Budget: c.tokens("budget")}))
		}},
		{"search", "query* regex strategy kind file_pattern budget limit", func(c call) (reply, error) {
			return plain(c.repo.Search(c.ctx, navigate.SearchRequest{
				Query: c.text("query"), Regex: c.flag("regex"), Strategy: c.text("strategy"), Kind: c.text("kind"), FilePattern: c.text("file_pattern"),
				Budget: c.tokens("budget"), Limit: c.integer("limit"),
			}))
		}},
		{"hierarchy", "target direction limit", func(c call) (reply, error) {
			return plain(c.repo.Hierarchy(c.ctx, navigate.HierarchyRequest{Target: c.text("target"), Direction: c.text("direction"), Limit: c.integer("limit")}))
		}},
		{"importance", "kind file_pattern damping limit", func(c call) (reply, error) {
			return plain(c.repo.Importance(c.ctx, navigate.ImportanceRequest{
				Kind: c.text("kind"), FilePattern: c.text("file_pattern"), Damping: optional[float64](c.arguments, "damping"), Limit: c.integer("limit"),
			}))
		}},
		{"dead_code", "program include_tests min_confidence intent limit", func(c call) (reply, error) {
			return plain(c.repo.DeadCode(c.ctx, navigate.DeadCodeRequest{
				Program: c.flag("program"), IncludeTests: c.flag("include_tests"), MinConfidence: c.number("min_confidence"), Intent: c.text("intent"), Limit: c.integer("limit"),
			}))
		}},
		{"layers", "layer limit", func(c call) (reply, error) {
			return plain(c.repo.Layers(c.ctx, navigate.LayersRequest{Layer: c.text("layer"), Limit: c.integer("limit")}))
		}},
		{"why", "target* limit", func(c call) (reply, error) {
			return plain(c.repo.Why(c.ctx, navigate.WhyRequest{Target: c.text("target"), Limit: c.integer("limit")}))
		}},
		{"hotspots", "target path_glob include_tests limit", func(c call) (reply, error) {
			return plain(c.repo.Hotspots(c.ctx, navigate.HotspotsRequest{
				Target: c.text("target"), PathGlob: c.text("path_glob"), IncludeTests: c.flag("include_tests"), Limit: c.integer("limit"),
			}))
		}},
	}
}

func changeAnalyses() []operation {
	about := func(name, takes string, run func(call, navigate.Change) (reply, error)) operation {
		return operation{name, "since patch base limit " + takes, func(c call) (reply, error) {
			change := navigate.Change{Since: c.text("since"), Diff: c.text("patch"), Base: c.text("base")}
			if change.Diff != "" && change.Since != "" || change.Diff == "" && change.Base != "" {
				return reply{}, errors.New("name the change either by since, or by patch with an optional base")
			}
			return run(c, change)
		}}
	}
	return []operation{
		about("changed", "", func(c call, change navigate.Change) (reply, error) {
			return plain(c.repo.Changed(c.ctx, navigate.ChangedRequest{Change: change, MaxFiles: c.integer("limit")}))
		}),
		about("pr_impact", "confidence", func(c call, change navigate.Change) (reply, error) {
			return plain(c.repo.PRImpact(c.ctx, navigate.PRImpactRequest{Change: change, Confidence: c.text("confidence"), MaxFiles: c.integer("limit")}))
		}),
		about("affected_tests", "distance", func(c call, change navigate.Change) (reply, error) {
			return plain(c.repo.AffectedTests(c.ctx, navigate.AffectedTestsRequest{Change: change, Distance: c.integer("distance"), Limit: c.integer("limit")}))
		}),
	}
}
