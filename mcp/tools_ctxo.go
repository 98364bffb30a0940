package mcp

import (
	"cmp"
	"errors"

	"github.com/patchwinnow/winnow/navigate"
)

// ctxoRows is asked for where Ctxo has no limit. It is more than the largest answer holds.
const ctxoRows = 500

func ctxoTools() []*tool {
	id := func() param { return text("symbolId").about("path::name::kind, or a name") }
	return []*tool{
		ctxoTool("get_logic_slice", "Show symbols with what they need: level 1 alone, 2 direct, 3 all, 4 with source.",
			"symbolId symbolIds level intent", ctxoLogicSlice, id(), texts("symbolIds"), integer("level", 1, 4), intent()),
		ctxoTool("get_blast_radius", "List all that can break if a symbol changes, with a risk score.",
			"symbolId* confidence intent", ctxoBlastRadius, id(), confidence(), intent()),
		ctxoTool("get_architectural_overlay", "Sort the files into layers.", "layer", ctxoLayers, text("layer")),
		ctxoTool("get_why_context", "List a symbol's commits, and warn of reverts.", "symbolId* maxCommits", ctxoWhy, id(), count("maxCommits")),
		ctxoTool("get_change_intelligence", "Score a symbol by complexity times churn.", "symbolId*", ctxoHotspot, id()),
		ctxoTool("find_dead_code", "Find what no entry point reaches, unused exports and unfinished work.",
			"includeTests intent", ctxoDeadCode, flag("includeTests"), intent()),
		ctxoTool("get_context_for_task", "Gather what to read before working on a symbol.",
			"symbolId* taskType* tokenBudget", ctxoTaskContext, id(), task("taskType"), count("tokenBudget")),
		ctxoTool("get_ranked_context", "Find the code that some words describe.",
			"query* tokenBudget strategy", ctxoRankedContext, text("query"), count("tokenBudget"), strategy()),
		ctxoTool("search_symbols", "Find symbols whose name matches a regular expression.",
			"pattern* kind filePattern limit", ctxoSearch, text("pattern"), text("kind"), text("filePattern"), integer("limit", 1, 100)),
		ctxoTool("get_changed_symbols", "List the symbols changed since a revision (default HEAD~1).",
			"since maxFiles", ctxoChanged, text("since"), count("maxFiles")),
		ctxoTool("find_importers", "List what refers to a symbol.", "symbolId* edgeKinds transitive maxDepth intent", ctxoImporters,
			id(), texts("edgeKinds").about("Of imports, calls, extends, implements, uses"), flag("transitive"), integer("maxDepth", 1, 10), intent()),
		ctxoTool("get_class_hierarchy", "Show a type's ancestors and descendants, or all hierarchies.", "symbolId direction", ctxoHierarchy, id(), direction()),
		ctxoTool("get_symbol_importance", "Rank symbols by PageRank.",
			"limit kind filePattern damping", ctxoImportance, integer("limit", 1, 200), text("kind"), text("filePattern"), number("damping", 0, 1)),
		ctxoTool("get_pr_impact", "Show what the changes since a revision (default HEAD~1) can break.",
			"since maxFiles confidence", ctxoPRImpact, text("since"), count("maxFiles"), confidence()),
	}
}

func ctxoLogicSlice(c call) (none ctxoAnswer, _ error) {
	var targets []string
	for _, id := range append([]string{c.text("symbolId")}, c.texts("symbolIds")...) {
		if id != "" {
			targets = append(targets, ctxoTarget(id))
		}
	}
	if len(targets) == 0 {
		return none, errors.New("one of symbolId and symbolIds is required")
	}
	s, err := c.repo.LogicSlice(c.ctx, navigate.LogicSliceRequest{Targets: targets, Level: c.integer("level"), Intent: c.text("intent")})
	if err != nil {
		return none, err
	}
	ids := map[string]string{}
	listed := func(body navigate.Body, more object) any {
		ids[body.StableID] = ctxoID(body.Card)
		return ctxoBody(body, more)
	}
	roots := each(s.Roots, func(root navigate.Body) any { return listed(root, nil) })
	dependencies := each(s.Dependencies, func(d navigate.Dependency) any { return listed(d.Body, object{"depth": d.Depth}) })
	edges := each(s.Edges, func(e navigate.SliceEdge) any { return object{"from": ids[e.From], "to": ids[e.To], "kind": e.Kind} })
	fields := object{"root": roots[0], "dependencies": dependencies, "edges": edges, "level": s.Level}
	if len(roots) > 1 {
		fields["otherRoots"] = roots[1:]
	}
	return ctxoAnswer{s.Receipt, fields, "dependencies", s.Omitted}, nil
}

func ctxoReach(r navigate.Reach) object {
	return object{"impactScore": r.Confirmed + r.Likely + r.Potential, "confirmedCount": r.Confirmed, "likelyCount": r.Likely, "potentialCount": r.Potential}
}

func ctxoBlastRadius(c call) (none ctxoAnswer, _ error) {
	b, err := c.repo.BlastRadius(c.ctx, navigate.BlastRadiusRequest{Target: c.symbolID(), Confidence: c.text("confidence"), Intent: c.text("intent"), Limit: ctxoRows})
	if err != nil {
		return none, err
	}
	fields := ctxoReach(b.Reach)
	fields["symbolId"], fields["directDependentsCount"], fields["overallRiskScore"] = ctxoID(b.Target), b.Direct, b.Risk
	fields["impactedSymbols"] = each(b.Dependents, ctxoDependent)
	return ctxoAnswer{b.Receipt, fields, "impactedSymbols", b.Omitted}, nil
}

func ctxoLayers(c call) (none ctxoAnswer, _ error) {
	l, err := c.repo.Layers(c.ctx, navigate.LayersRequest{Layer: c.text("layer"), Limit: ctxoRows})
	if err != nil {
		return none, err
	}
	if c.text("layer") != "" && len(l.Layers) == 1 {
		return ctxoAnswer{l.Receipt, object{"layer": l.Layers[0].Name, "files": l.Layers[0].Files}, "files", l.Layers[0].Omitted}, nil
	}
	layers, sizes := object{}, []any{}
	for _, layer := range l.Layers {
		layers[layer.Name], sizes = layer.Files, append(sizes, object{"layer": layer.Name, "files": layer.Total})
	}
	return ctxoAnswer{l.Receipt, object{"layers": layers, "bottomUp": sizes}, "bottomUp", 0}, nil
}

func ctxoWhy(c call) (none ctxoAnswer, _ error) {
	w, err := c.repo.Why(c.ctx, navigate.WhyRequest{Target: c.symbolID(), Limit: c.integer("maxCommits")})
	if err != nil {
		return none, err
	}
	return ctxoAnswer{w.Receipt, object{
		"commitHistory": each(w.Commits, func(c navigate.Commit) any {
			return object{"hash": c.SHA, "message": c.Subject, "date": c.Authored, "kind": "commit"}
		}),
		"antiPatternWarnings": each(w.Reverts, func(r navigate.Revert) any { return object{"hash": r.SHA, "message": r.Subject, "date": r.Authored} }),
		"moreCommits":         w.MoreCommits,
	}, "commitHistory", 0}, nil
}

func ctxoHotspot(c call) (none ctxoAnswer, _ error) {
	all, err := c.repo.Hotspots(c.ctx, navigate.HotspotsRequest{Target: c.symbolID()})
	if err != nil {
		return none, err
	} else if len(all.Hotspots) == 0 {
		return none, errors.New("only functions and types have a score")
	}
	h := all.Hotspots[0]
	fields := object{"symbolId": ctxoID(h.Card), "complexity": h.Complexity, "churn": h.Churn, "composite": h.Composite, "band": h.Band}
	return ctxoAnswer{receipt: all.Receipt, fields: fields}, nil
}

func ctxoDeadCode(c call) (none ctxoAnswer, _ error) {
	d, err := c.repo.DeadCode(c.ctx, navigate.DeadCodeRequest{IncludeTests: c.flag("includeTests"), Intent: c.text("intent"), Limit: ctxoRows})
	if err != nil {
		return none, err
	}
	return ctxoAnswer{d.Receipt, object{
		"totalSymbols": d.Judged, "deadCodePercentage": d.DeadPercent, "deadFiles": d.Files,
		"totalDeadFiles": d.TotalFiles, "totalUnusedExports": d.TotalUnusedExports, "totalScaffolding": d.TotalScaffolding,
		"deadSymbols": each(d.Symbols, func(s navigate.DeadSymbol) any {
			return ctxoSymbol(s.Card, object{"confidence": s.Confidence, "reason": s.Reason})
		}),
		"unusedExports": each(d.UnusedExports, func(card navigate.Card) any { return ctxoSymbol(card, nil) }),
		"scaffolding": each(d.Scaffolding, func(s navigate.Scaffolding) any {
			return object{"file": s.Path, "line": s.Line, "kind": s.Tag, "text": s.Text}
		}),
	}, "deadSymbols", d.Omitted}, nil
}

// ctxoTaskContext lists no source, as Ctxo lists none: the budget is for the reading that follows.
func ctxoTaskContext(c call) (none ctxoAnswer, _ error) {
	t, err := c.repo.TaskContext(c.ctx, navigate.TaskContextRequest{Target: c.symbolID(), Task: c.text("taskType"), Budget: c.integer("tokenBudget")})
	if err != nil {
		return none, err
	}
	return ctxoAnswer{t.Receipt, object{
		"target": ctxoSymbol(t.Target.Card, nil), "taskType": t.Task, "totalTokens": t.TotalTokens, "tokenBudget": t.Budget, "warnings": t.Warnings,
		"context": each(t.Context, func(e navigate.ContextEntry) any {
			return ctxoSymbol(e.Card, object{"relevanceScore": e.Score, "reason": e.Reason, "lines": e.EndLine - e.StartLine + 1, "tokens": e.Tokens})
		}),
	}, "context", t.Omitted}, nil
}

func ctxoRankedContext(c call) (none ctxoAnswer, _ error) {
	q := navigate.SearchRequest{Query: c.text("query"), Strategy: cmp.Or(c.text("strategy"), "combined"), Budget: cmp.Or(c.integer("tokenBudget"), 4000)}
	s, err := c.repo.Search(c.ctx, q)
	if err != nil {
		return none, err
	}
	return ctxoAnswer{s.Receipt, object{
		"query": q.Query, "strategy": q.Strategy, "totalTokens": s.TotalTokens, "tokenBudget": q.Budget,
		"results": each(s.Results, func(r navigate.SearchResult) any {
			return ctxoSymbol(r.Card, object{"relevanceScore": r.Relevance, "importanceScore": r.Importance, "combinedScore": r.Score, "tokens": r.Tokens})
		}),
	}, "results", s.Omitted}, nil
}

func ctxoSearch(c call) (none ctxoAnswer, _ error) {
	s, err := c.repo.Search(c.ctx, navigate.SearchRequest{
		Query: c.text("pattern"), Regex: true, Kind: c.text("kind"), FilePattern: c.text("filePattern"), Limit: c.integer("limit"),
	})
	if err != nil {
		return none, err
	}
	results := each(s.Results, func(r navigate.SearchResult) any { return ctxoSymbol(r.Card, nil) })
	return ctxoAnswer{s.Receipt, object{"totalMatches": s.Total, "results": results}, "results", s.Omitted}, nil
}

func (a arguments) since() navigate.Change {
	return navigate.Change{Since: cmp.Or(a.text("since"), "HEAD~1")}
}

func ctxoChanged(c call) (none ctxoAnswer, _ error) {
	changed, err := c.repo.Changed(c.ctx, navigate.ChangedRequest{Change: c.since(), MaxFiles: c.integer("maxFiles")})
	if err != nil {
		return none, err
	}
	return ctxoAnswer{changed.Receipt, object{
		"since": c.since().Since, "changedFiles": changed.ChangedFiles, "changedSymbols": changed.ChangedSymbols,
		"files": each(changed.Files, func(f navigate.ChangedFile) any {
			symbols := each(f.Symbols, func(s navigate.ChangedSymbol) any { return ctxoSymbol(s.Card, object{"status": s.Status}) })
			return object{"file": f.Path, "status": f.Status, "symbols": symbols}
		}),
	}, "files", changed.Omitted}, nil
}

func ctxoImporters(c call) (none ctxoAnswer, _ error) {
	i, err := c.repo.Importers(c.ctx, navigate.ImportersRequest{
		Target: c.symbolID(), EdgeKinds: c.texts("edgeKinds"), Transitive: c.flag("transitive"), Depth: c.integer("maxDepth"), Intent: c.text("intent"), Limit: ctxoRows,
	})
	if err != nil {
		return none, err
	}
	importers := each(i.Importers, func(d navigate.Dependent) any {
		return ctxoSymbol(d.Card, object{"depth": d.Depth, "edgeKind": cmp.Or(d.EdgeKinds...), "edgeKinds": d.EdgeKinds})
	})
	return ctxoAnswer{i.Receipt, object{"symbolId": ctxoID(i.Target), "importerCount": i.Total, "importers": importers}, "importers", i.Omitted}, nil
}

func ctxoHierarchy(c call) (none ctxoAnswer, _ error) {
	h, err := c.repo.Hierarchy(c.ctx, navigate.HierarchyRequest{Target: c.symbolID(), Direction: c.text("direction"), Limit: ctxoRows})
	if err != nil {
		return none, err
	}
	if h.Target == nil {
		trees, _ := ctxoTrees(h.Descendants, 0)
		fields := object{"hierarchies": trees, "totalClasses": h.TotalTypes, "totalEdges": h.TotalEdges}
		return ctxoAnswer{h.Receipt, fields, "hierarchies", h.Omitted}, nil
	}
	relative := func(r navigate.Relative) any {
		return ctxoSymbol(r.Card, object{"edgeKind": r.EdgeKind, "depth": r.Depth})
	}
	fields := object{"symbolId": ctxoID(*h.Target), "ancestors": each(h.Ancestors, relative), "descendants": each(h.Descendants, relative)}
	return ctxoAnswer{h.Receipt, fields, "descendants", h.Omitted}, nil
}

// ctxoTrees nests the types at the front of a depth-first list, as long as they are this deep.
func ctxoTrees(types []navigate.Relative, depth int) (trees []any, rest []navigate.Relative) {
	for trees, rest = []any{}, types; len(rest) > 0 && rest[0].Depth >= depth; {
		first := rest[0]
		tree := ctxoSymbol(first.Card, nil)
		if first.EdgeKind != "" {
			tree["edgeKind"] = first.EdgeKind
		}
		tree["children"], rest = ctxoTrees(rest[1:], first.Depth+1)
		trees = append(trees, tree)
	}
	return trees, rest
}

func ctxoImportance(c call) (none ctxoAnswer, _ error) {
	i, err := c.repo.Importance(c.ctx, navigate.ImportanceRequest{
		Kind: c.text("kind"), FilePattern: c.text("filePattern"), Damping: optional[float64](c.arguments, "damping"), Limit: c.integer("limit"),
	})
	if err != nil {
		return none, err
	}
	rankings := each(i.Rankings, func(r navigate.RankedSymbol) any {
		return ctxoSymbol(r.Card, object{"score": r.Score, "inDegree": r.InDegree, "outDegree": r.OutDegree})
	})
	return ctxoAnswer{i.Receipt, object{"rankings": rankings, "totalSymbols": i.Total, "damping": i.Damping}, "rankings", i.Omitted}, nil
}

func ctxoPRImpact(c call) (none ctxoAnswer, _ error) {
	pr, err := c.repo.PRImpact(c.ctx, navigate.PRImpactRequest{Change: c.since(), Confidence: c.text("confidence"), MaxFiles: c.integer("maxFiles")})
	if err != nil {
		return none, err
	}
	highRisk := []string{}
	symbol := func(s navigate.SymbolImpact) any {
		if s.RiskLevel == "high" {
			highRisk = append(highRisk, ctxoID(s.Card))
		}
		blast := ctxoReach(s.Reach)
		blast["riskScore"], blast["topImpacted"] = s.Risk, each(s.Dependents, ctxoDependent)
		return ctxoSymbol(s.Card, object{"status": s.Status, "blast": blast})
	}
	files := each(pr.Files, func(f navigate.FileImpact) any {
		others := each(f.CoChanged, func(other navigate.CoChange) any { return other.Path })
		return object{"file": f.Path, "symbols": each(f.Symbols, symbol), "omittedSymbols": f.Omitted, "coChangedWith": others}
	})
	return ctxoAnswer{pr.Receipt, object{
		"since": c.since().Since, "changedFiles": pr.ChangedFiles, "changedSymbols": pr.ChangedSymbols,
		"totalImpact": pr.Confirmed + pr.Likely + pr.Potential, "riskLevel": pr.RiskLevel, "files": files,
		"summary": object{"confirmedTotal": pr.Confirmed, "likelyTotal": pr.Likely, "potentialTotal": pr.Potential, "highRiskSymbols": highRisk},
	}, "files", pr.Omitted}, nil
}
