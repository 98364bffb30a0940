package lint

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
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
		if !known || !s.Kind.IsFunction() && s.Kind != facts.Dataclass || slices.Equal(was, s.Params) {
			continue
		}
		if len(s.Params) < len(was) || !slices.Equal(was, s.Params[:len(was)]) || slices.ContainsFunc(s.Params[len(was):], isRequired) {
			symbols = append(symbols, int32(i))
		}
	}
	return symbols
}

func isRequired(param facts.Param) bool {
	return !param.Traits.Has(facts.Optional | facts.Rest | facts.KeywordRest)
}

// judgeCallers follows the changed functions to the names that they have elsewhere: aliases, and the heirs of a constructor.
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
	names = slices.Compact(names)
	followed := map[string]bool{"": true}
	for _, name := range names {
		followed[name] = true
	}
	follow := func(name string) {
		if !followed[name] {
			names, followed[name] = append(names, name), true
		}
	}
	for next := 0; next < len(names); next++ {
		name := names[next]
		for _, f := range g.after.Mentioning(name) {
			for _, imported := range f.Facts().Imports {
				if imported.Name == name {
					follow(imported.Alias)
				}
			}
			for _, i := range g.refsTo(f, name) {
				if ref := &f.Facts().Refs[i]; ref.Role == facts.Extends && ref.Within != facts.Top {
					follow(f.Facts().Symbols[ref.Within].Name)
				} else if ref.Role == facts.Calls && p.isUntouched(g, f) {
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
	for _, j := range p.refsNamed(old, ref.Name) {
		if was := old.Facts().Refs[j]; was.Args == ref.Args && was.Keywords == ref.Keywords {
			if _, before := misfit(g.before, old, j); before == problem {
				return
			}
		}
	}
	reported := share(p, "misfits", func() map[site]bool { return map[site]bool{} })
	at := p.sideAt(file.Path)
	if at == nil || reported[site{file.Path, ref.Line}] || isMeant(at, ref.Line) || file.Language.Family == python && expects(at, ref, "TypeError") {
		return
	}
	reported[site{file.Path, ref.Line}] = true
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
	if class := target.Symbols[0]; isPlainClass(class) && len(target.Symbols) == 1 {
		if params, known := implicitParameters(g, class); known {
			return class, fit(params, int(ref.Args), strings.Fields(ref.Keywords))
		}
		target.Symbols, onInstance = constructors(g, class), true
	}
	if callee, problem = misfitAmong(target.Symbols, f, ref, onInstance); problem != "" && onInstance && mayBeReplaced(g, f, ref, callee) {
		return callee, ""
	}
	return callee, problem
}

// mayBeReplaced reports whether a call that does not fit a method may reach something else: what the file assigns to it, or an override that fits.
func mayBeReplaced(g *graph.Graph, f *index.File, call *facts.Ref, method graph.Symbol) bool {
	if f.Language.Family != python || method.Facts().Name != call.Name || call.From.Form == facts.SuperIn {
		return false
	}
	if slices.ContainsFunc(f.Facts().Refs, func(ref facts.Ref) bool { return ref.Name == call.Name && ref.Traits.Has(facts.Written) }) {
		return true
	}
	return call.From.Form != facts.ResultOf && slices.ContainsFunc(g.Named(call.Name), func(other graph.Symbol) bool {
		_, problem := misfitAmong([]graph.Symbol{other}, f, call, true)
		return problem == "" && slices.Contains(g.Overridden(other), method)
	})
}

func misfitAmong(overloads []graph.Symbol, f *index.File, ref *facts.Ref, onInstance bool) (callee graph.Symbol, problem string) {
	for _, callee = range overloads {
		d := callee.Facts()
		if !d.Kind.IsFunction() || d.Traits.Has(facts.Decorated|facts.Accessor) || len(callee.File.Facts().GarbledLines()) > 0 {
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
		case f.Language.Family == script && hasDeclaredType(callee):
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

// hasDeclaredType reports whether a function is, or is part of, the value of `name: Type = ...`. Calls must then fit that type instead.
func hasDeclaredType(s graph.Symbol) bool {
	for !s.Parent().IsTop() && s.Parent().Facts().Kind.IsData() {
		s = s.Parent()
	}
	_, afterName, _ := strings.Cut(s.Facts().Signature, " "+s.Facts().Name)
	return strings.HasPrefix(afterName, ":") || strings.HasPrefix(s.Facts().Signature, s.Facts().Name+":")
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
