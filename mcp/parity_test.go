package mcp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/mcp"
)

// A row is one question, as a tool call and as a command. Without fields their texts must be the same.
// Otherwise fields pairs paths in the tool's JSON with paths in the command's, as "ours=theirs" or "both".
type row struct{ tool, arguments, command, fields string }

func rows() []row {
	var all []row
	for _, tool := range []string{"orient", "graph"} {
		all = append(all, []row{
			{tool, `{"operation":"communities","resolution":2,"limit":1}`, "communities --resolution 2 --limit 1", ""},
			{tool, `{"operation":"cycles","limit":1}`, "cycles --limit 1", ""},
			{tool, `{"operation":"health","limit":1}`, "health --limit 1", ""},
			{tool, `{"operation":"diagram","focus":["shop/cart.py"],"max_nodes":3,"max_edges":1,"group_by_communities":true}`,
				"diagram --focus shop/cart.py --max-nodes 3 --max-edges 1 --communities", ""},
			{tool, `{"operation":"path","source":"report","target":"rounded","include_unique":true}`, "path report rounded --include-unique", ""},
		}...)
	}
	quoted := strconv.Quote(patch)
	return append(all, []row{
		{"orient", `{"operation":"map","focus":"total","budget":300,"limit":2,"granularity":"body"}`, "map --focus total --budget 300 --max-files 2 --granularity body", ""},
		{"symbols", `{"operation":"find","name":"app","kind":"method","limit":1}`, "find-symbol app --kind method --limit 1", ""},
		{"symbols", `{"operation":"find","name":"total","no_cache":true}`, "find-symbol total --no-cache", ""},
		{"symbols", `{"operation":"overview","paths":["shop/prices.py"],"docstrings":true}`, "skeleton shop/prices.py --docstrings", ""},
		{"symbols", `{"operation":"expand","stable_ids":["py:shop/cart.py::total","rounded"]}`, "expand py:shop/cart.py::total rounded", ""},
		{"symbols", `{"operation":"explain","target":"rounded","limit":1}`, "explain rounded --limit 1", ""},
		{"symbols", `{"operation":"locate","path":"shop/prices.py","locations":["Rule.apply"],"context_lines":0}`, "resolve-locs shop/prices.py --loc Rule.apply --context 0", ""},
		{"read", `{"operation":"slice","path":"shop/prices.py","lines":[[10,10],[16,17]],"context_lines":0}`, "slice shop/prices.py --lines 10:10 --lines 16:17 --context 0", ""},
		{"read", `{"operation":"slice","path":"settings.json","whole_file":true}`, "slice settings.json", ""},
		{"read", `{"operation":"dir","path":"shop","depth":1,"max_entries":2}`, "tree shop --depth 1 --max-entries 2", ""},
		{"find_referencing_symbols", `{"target":"rounded","limit":2,"shared_callers":true}`, "refs rounded --limit 2 --shared-callers", ""},
		{"history", `{"target":"py:shop/prices.py::rounded","limit":1}`, "history py:shop/prices.py::rounded --limit 1", ""},
		{"capabilities", `{}`, "capabilities", ""},
		{"check_patch", `{"patch":` + quoted + `,"base":"HEAD","limit":2}`, "check-patch - --base HEAD --limit 2", ""},

		{"impact", `{"operation":"blast_radius","target":"rounded","depth":2,"confidence":"confirmed","limit":3}`, "blast-radius rounded --depth 2 --confidence confirmed --limit 3", ""},
		{"impact", `{"operation":"importers","target":"rounded","edge_kinds":["calls"],"depth":2,"intent":"report"}`, "importers rounded --edge-kinds calls --depth 2 --intent report", ""},
		{"impact", `{"operation":"logic_slice","targets":["report"],"level":4}`, "logic-slice report --level 4", ""},
		{"impact", `{"operation":"context","target":"total","task":"fix","budget":300}`, "context total --task fix --budget 300", ""},
		{"impact", `{"operation":"search","query":"^r","regex":true,"kind":"function","file_pattern":"prices"}`, "search ^r --regex --kind function --file-pattern prices", ""},
		{"impact", `{"operation":"hierarchy","target":"Rule","direction":"descendants"}`, "hierarchy Rule --direction descendants", ""},
		{"impact", `{"operation":"importance","damping":0.5,"limit":2}`, "importance --damping 0.5 --limit 2", ""},
		{"impact", `{"operation":"dead_code","program":true,"min_confidence":0.95}`, "dead-code --program --min-confidence 0.95", ""},
		{"impact", `{"operation":"layers","limit":1}`, "layers --limit 1", ""},
		{"impact", `{"operation":"why","target":"rounded"}`, "why rounded", ""},
		{"impact", `{"operation":"hotspots","path_glob":"shop/*","limit":2}`, "hotspots --path-glob shop/* --limit 2", ""},
		{"impact", `{"operation":"changed","since":"HEAD~1"}`, "changed --since HEAD~1", ""},
		{"impact", `{"operation":"pr_impact","confidence":"confirmed"}`, "pr-impact --confidence confirmed", ""},
		{"impact", `{"operation":"affected_tests","patch":` + quoted + `}`, "affected-tests --diff -", ""},

		{"file_outline", `{"path":"shop/prices.py","max_depth":1,"include_docstrings":true}`, "outline shop/prices.py --max-depth 1 --docstrings", "path lang group profile line_count symbols"},
		{"get_symbol", `{"name":"apply","path":"shop/prices.py","line":10}`, "symbol apply --path shop/prices.py --line 10", "found ambiguous symbol"},
		{"search_symbols", `{"query":"r","lang":"python","path_glob":"shop/*","limit":2}`, "find-symbol r --lang python --path-glob shop/* --limit 2",
			"total_matches=total hits.qualified_name=matches.qualified_name hits.path=matches.path hits.lang=matches.language"},
		{"get_docstrings", `{"symbols":["Rule","rounded"]}`, "docstrings --symbol Rule --symbol rounded", "docs"},
		{"list_imports", `{"path":"shop/cart.py"}`, "imports shop/cart.py", "imports"},
		{"ast_query", `{"path":"shop/cart.py","query":"(call(identifier)@f)@c","captures":["f"]}`, "query shop/cart.py (call(identifier)@f)@c --capture f", "matches"},

		{"get_logic_slice", `{"symbolId":"shop/cart.py::total::function","level":2}`, "logic-slice total --level 2",
			"level root.source=roots.body dependencies.name=dependencies.qualified_name edges.kind"},
		{"get_blast_radius", `{"symbolId":"shop/prices.py::rounded::function"}`, "blast-radius rounded",
			"overallRiskScore=risk directDependentsCount=direct confirmedCount=confirmed impactedSymbols.name=dependents.qualified_name impactedSymbols.riskScore=dependents.risk"},
		{"get_architectural_overlay", `{}`, "layers", "bottomUp.layer=layers.name bottomUp.files=layers.total"},
		{"get_why_context", `{"symbolId":"rounded","maxCommits":1}`, "why rounded --limit 1", "commitHistory.hash=commits.sha antiPatternWarnings.message=reverts.subject"},
		{"get_change_intelligence", `{"symbolId":"shop/prices.py::Discount.apply::method"}`, "hotspots Discount.apply",
			"complexity=hotspots.complexity churn=hotspots.churn composite=hotspots.composite band=hotspots.band"},
		{"find_dead_code", `{"includeTests":true}`, "dead-code --include-tests",
			"deadSymbols.name=symbols.qualified_name deadCodePercentage=dead_percent scaffolding.line totalSymbols=judged"},
		{"get_context_for_task", `{"symbolId":"total","taskType":"refactor","tokenBudget":500}`, "context total --task refactor --budget 500",
			"target.file=target.path context.name=context.qualified_name totalTokens=total_tokens"},
		{"get_ranked_context", `{"query":"round","strategy":"importance"}`, "search round --strategy importance", "results.name=results.qualified_name results.combinedScore=results.score"},
		{"search_symbols", `{"pattern":"^r","limit":2}`, "search ^r --regex --limit 2", "totalMatches=total results.name=results.qualified_name"},
		{"get_changed_symbols", `{}`, "changed", "changedFiles=changed_files changedSymbols=changed_symbols files.symbols.name=files.symbols.qualified_name"},
		{"find_importers", `{"symbolId":"rounded","transitive":true,"maxDepth":2}`, "importers rounded --depth 2", "importerCount=total importers.name=importers.qualified_name importers.depth"},
		{"get_class_hierarchy", `{"symbolId":"shop/prices.py::Rule::class"}`, "hierarchy Rule", "descendants.name=descendants.qualified_name descendants.edgeKind=descendants.edge_kind"},
		{"get_symbol_importance", `{"limit":3,"damping":0.5}`, "importance --limit 3 --damping 0.5", "rankings.name=rankings.qualified_name rankings.score rankings.inDegree=rankings.in_degree"},
		{"get_pr_impact", `{"since":"HEAD~1"}`, "pr-impact", "riskLevel=risk_level summary.confirmedTotal=confirmed files.symbols.blast.riskScore=files.symbols.risk"},
	}...)
}

func winnow(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("winnow", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(patch), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("winnow %s: %v: %s", args, err, &stderr)
	}
	return string(out)
}

// valuesAt collects the values at a path with dots, through any lists.
func valuesAt(t *testing.T, text, path string) []any {
	t.Helper()
	values := make([]any, 1)
	mcp.Must(t, json.Unmarshal([]byte(text), &values[0]))
	for key := range strings.SplitSeq(path, ".") {
		var below []any
		for _, value := range values {
			switch field := value.(map[string]any)[key].(type) {
			case nil:
			case []any:
				below = append(below, field...)
			default:
				below = append(below, field)
			}
		}
		values = below
	}
	return values
}

func TestEveryOperationAnswersAsItsCommandDoes(t *testing.T) {
	root := shop(t)
	winnow(t, root, "index")
	client := mcp.Dial(t, mcp.Config{Roots: []string{root}, Tools: allSets})
	untested := mcp.Operations(t)
	for _, r := range rows() {
		operation := mcp.OperationOf(t, r.tool, r.arguments)
		untested = slices.DeleteFunc(untested, func(name string) bool { return name == operation })
		got, failed := client.Ask(r.tool, r.arguments)
		if failed {
			t.Errorf("%s %s: %s", r.tool, r.arguments, got)
		} else if difference := r.difference(t, root, got); difference != "" {
			t.Errorf("%s %s and winnow %s differ:\n%s", r.tool, r.arguments, r.command, difference)
		}
	}
	if len(untested) > 0 {
		t.Errorf("these operations have no row: %q", untested)
	}
}

func (r row) difference(t *testing.T, root, got string) (difference string) {
	args := strings.Fields(r.command)
	if r.fields == "" {
		want := winnow(t, root, args...)
		switch args[0] {
		case "diagram": // the command prints a file's content
			receipt, _, _ := strings.Cut(got, "\n")
			want = receipt + "\n```mermaid\n" + want + "```\n"
		case "check-patch": // only the command may start Python
			got = regexp.MustCompile(`1 not checked\n.*no Python compiler.*`).ReplaceAllString(got, "no findings")
		}
		if got != want {
			return got + "----\n" + want
		}
		return ""
	}
	want := winnow(t, root, append(args, "--json")...)
	for pair := range strings.FieldsSeq(r.fields) {
		paths := strings.Split(pair, "=")
		ours, theirs := valuesAt(t, got, paths[0]), valuesAt(t, want, paths[len(paths)-1])
		if len(ours) == 0 || !reflect.DeepEqual(ours, theirs) {
			difference += fmt.Sprintf("%s: %v, %v\n", pair, ours, theirs)
		}
	}
	return difference
}
