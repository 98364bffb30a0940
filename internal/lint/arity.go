package lint

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/facts"
	"github.com/patchwinnow/winnow/internal/graph"
	"github.com/patchwinnow/winnow/internal/index"
	"github.com/patchwinnow/winnow/internal/render"
	"github.com/patchwinnow/winnow/verdict"
)

var arityCheck = Check{
	Name: "arity", Input: Patch, run: checkArity,
	Doc: "A call's arguments do not fit the function that it is bound to, because either of them changed.",
}

func checkArity(p *pass) {
	for _, f := range p.named() {
		if f.new == nil {
			continue
		}
		calls := slices.DeleteFunc(slices.Clone(p.suspects(f)), func(i int) bool { return f.new.facts().Refs[i].Role != facts.Calls })
		reshaped := reshapedIn(f)
		if len(calls)+len(reshaped) == 0 {
			continue
		}
		g, ok := p.graphs()
		if !ok {
			return
		}
		if old, file := g.files(f); file != nil {
			for _, i := range calls {
				p.judgeCall(g, old, file, i)
			}
			p.judgeCallers(g, file, reshaped)
		}
	}
}

// reshapedIn lists the functions whose parameters change.
func reshapedIn(f *pair) (symbols []int32) {
	old := map[string][]facts.Param{}
	for _, s := range f.old.facts().Symbols {
		old[s.Qualified] = s.Params
	}
	for i, s := range f.new.facts().Symbols {
		was, known := old[s.Qualified]
		if !known || !s.Kind.IsFunction() || slices.Equal(was, s.Params) {
			continue
		}
		if len(s.Params) < len(was) || !slices.Equal(was, s.Params[:len(was)]) || !s.Params[len(was)].Traits.Has(facts.Optional) {
			symbols = append(symbols, int32(i))
		}
	}
	return symbols
}

func (p *pass) judgeCallers(g graphs, file *index.File, reshaped []int32) {
	var names []string
	for _, i := range reshaped {
		s := graph.Symbol{File: file, Index: i}
		if name := s.Facts().Name; name == "__init__" || name == "constructor" {
			names = append(names, s.Parent().Facts().Name)
		}
		names = append(names, s.Facts().Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, f := range g.after.Mentioning(name) {
			for i, ref := range f.Facts().Refs {
				if ref.Name == name && ref.Role == facts.Calls && isUntouched(g, f) {
					p.judgeCall(g, f, f, i)
				}
			}
		}
	}
}

func (p *pass) judgeCall(g graphs, old, file *index.File, i int) {
	ref := &file.Facts().Refs[i]
	callee, problem := misfit(g.after, file, i)
	if problem == "" {
		return
	}
	if old != nil {
		for j, was := range old.Facts().Refs {
			if was.Name == ref.Name && was.Args == ref.Args && was.Keywords == ref.Keywords {
				if _, before := misfit(g.before, old, j); before == problem {
					return
				}
			}
		}
	}
	at := p.sideAt(file.Path)
	if at == nil || isMeant(at, ref.Line) || file.Language.Family == python && expects(at, ref, "TypeError") ||
		slices.ContainsFunc(p.findings, func(f verdict.Finding) bool {
			return f.Check == p.check.Name && f.Location == place(file.Path, ref.Line)
		}) {
		return
	}
	severity := verdict.SeverityWarning
	if file.Language.Name == "javascript" { // it runs all the same
		severity = verdict.SeverityAdvisory
	}
	p.report(finding{
		severity: severity, path: file.Path, line: ref.Line, message: fmt.Sprintf("this call of %s %s", ref.Name, problem),
		evidence: place(callee.File.Path, callee.Facts().Line) + ": " + callee.Facts().Signature, detail: map[string]any{"callee": g.after.ID(callee)},
	})
}

// misfit says what is wrong with a call, if that is certain. Of several overloads, none must fit.
func misfit(g *graph.Graph, f *index.File, i int) (callee graph.Symbol, problem string) {
	ref := &f.Facts().Refs[i]
	if ref.Role != facts.Calls || ref.Traits.Has(facts.Spread) {
		return callee, ""
	}
	target := g.Bind(f, i)
	if target.Status != graph.Found {
		return callee, ""
	}
	onInstance := ref.Traits.Has(facts.Member) && g.Holds(g.Evaluate(f, ref.From)).Instance
	if target.Symbols[0].Facts().Kind == facts.Class && len(target.Symbols) == 1 {
		target.Symbols, onInstance = constructors(g, target.Symbols[0]), true
	}
	for _, callee = range target.Symbols {
		d := callee.Facts()
		if !d.Kind.IsFunction() || d.Traits.Has(facts.Decorated|facts.Accessor) || len(callee.File.Facts().ErrorLines) > 0 {
			return callee, ""
		}
		params, given := d.Params, int(ref.Args)
		switch isMethod := d.Kind == facts.Method && !d.Traits.Has(facts.Static); {
		case f.Language.Family == python && isMethod && (onInstance || d.Traits.Has(facts.ClassBound) && d.Name != "__new__"):
			if d.Name == "__new__" {
				return callee, ""
			} else if len(params) > 0 && !params[0].Traits.Has(facts.Rest) {
				params = params[1:]
			}
		case f.Language.Family == golang && isMethod && !onInstance: // a method expression, or a receiver of doubtful form
			return callee, ""
		case callee.File.Language.Name == "javascript":
			source, _ := callee.File.Source() // the snapshot remembers a failure
			if given <= len(params) || source == nil || bytes.Contains(d.Span.In(source), []byte("arguments")) {
				return callee, ""
			}
		}
		if problem = fit(params, given, strings.Fields(ref.Keywords)); problem == "" {
			return callee, ""
		}
	}
	return callee, problem
}

// constructors finds what calling a class runs, unless something may stand in between.
func constructors(g *graph.Graph, class graph.Symbol) []graph.Symbol {
	ancestors, whole := g.Ancestors(class)
	lineage := slices.Concat([]graph.Symbol{class}, ancestors)
	if slices.ContainsFunc(lineage, func(typ graph.Symbol) bool {
		return len(g.Members(typ, "__new__")) > 0 || typ.Facts().Traits.Has(facts.Dynamic|facts.Decorated)
	}) {
		return nil
	}
	for _, typ := range lineage {
		if typ.Facts().Kind != facts.Class || typ != class && !whole {
			return nil
		}
		if own := slices.Concat(g.Members(typ, "__init__"), g.Members(typ, "constructor")); len(own) > 0 {
			return own
		}
	}
	return nil
}

// fit matches arguments to parameters as Python does, which covers the other languages too.
func fit(params []facts.Param, given int, keywords []string) (problem string) {
	has := func(trait facts.Traits) bool {
		return slices.ContainsFunc(params, func(param facts.Param) bool { return param.Traits.Has(trait) })
	}
	positions, missing := 0, []string{}
	for _, param := range params {
		if param.Traits.Has(facts.Rest | facts.KeywordRest) {
			continue
		}
		byPosition := !param.Traits.Has(facts.KeywordOnly) && positions < given
		if !param.Traits.Has(facts.KeywordOnly) {
			positions++
		}
		at := slices.Index(keywords, param.Name)
		switch byKeyword := at >= 0 && !param.Traits.Has(facts.PositionalOnly); {
		case byKeyword && byPosition:
			return "gives " + param.Name + " twice"
		case byKeyword:
			keywords = slices.Delete(keywords, at, at+1)
		case !byPosition && !param.Traits.Has(facts.Optional):
			missing = append(missing, cmp.Or(param.Name, "an argument"))
		}
	}
	switch {
	case given > positions && !has(facts.Rest):
		return fmt.Sprintf("gives %s, but it takes at most %d", render.Count(given, "argument"), positions)
	case len(keywords) > 0 && !has(facts.KeywordRest):
		return "gives " + keywords[0] + ", which is not one of its parameters"
	case len(missing) > 0:
		return "leaves out " + strings.Join(missing, ", ")
	}
	return ""
}
