package lint

import (
	"fmt"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

var duplicatesCheck = Check{
	Name: "near_duplicates", Input: Patch, run: checkDuplicates,
	Doc: "A new function has the same body as another, apart from comments and layout.",
}

const (
	shortestDuplicate = 12 // tokens
	listedDuplicates  = 3
)

func checkDuplicates(p *pass) {
	for _, u := range p.units() {
		path := u.file.new.path
		if u.old != nil || u.Measure.Tokens < shortestDuplicate || p.tests().MayBeTest(path) {
			continue
		}
		if _, _, ok := p.snapshots(); !ok {
			return
		}
		if first, total := p.functionsWith(u.Measure.BodyKey).otherThan(path, u.Symbol); total > 0 {
			p.report(finding{
				severity: verdict.SeverityAdvisory, path: path, line: u.Line, endLine: u.EndLine, evidence: render.FirstOf(total, first),
				message: fmt.Sprintf("%s has the same body as %s; call that instead", u.Qualified, render.Count(total, "other function")),
				detail:  map[string]any{"unit": u.Qualified, "sites_total": total},
			})
		}
	}
}

// sameBody is the functions of the project's own code that have one body, tests aside.
type sameBody struct {
	runs   [][]graph.Symbol // neighbours in the same role
	inRole map[role]int
	total  int
}

// A role is what a function is no copy of: itself, and for a method those of its name. These
// often agree by nature: constructors, accessors, the parts of an interface.
type role struct {
	name, path string
	line       int32
}

func roleOf(s graph.Symbol) role {
	if s.Facts().Kind == facts.Method {
		return role{name: s.Facts().Name}
	}
	return role{s.Facts().Name, s.File.Path, s.Facts().Line}
}

func (p *pass) functionsWith(key uint64) sameBody {
	type body uint64
	return share(p, body(key), func() sameBody {
		b := sameBody{inRole: map[role]int{}}
		for _, f := range p.holding(key) {
			symbols := p.shapesIn(f)[key].symbols
			if len(symbols) == 0 || isForeign(f.Path) || p.tests().MayBeTest(f.Path) {
				continue
			}
			for _, i := range symbols {
				s := graph.Symbol{File: f, Index: int32(i)}
				if b.total == 0 || roleOf(b.runs[len(b.runs)-1][0]) != roleOf(s) {
					b.runs = append(b.runs, nil)
				}
				b.runs[len(b.runs)-1] = append(b.runs[len(b.runs)-1], s)
				b.inRole[roleOf(s)]++
				b.total++
			}
		}
		return b
	})
}

// otherThan names the first copies of a function, and counts them all without visiting them.
func (b sameBody) otherThan(path string, function *facts.Symbol) (first []string, total int) {
	methods, itself := role{name: function.Name}, role{function.Name, path, function.Line}
	for _, run := range b.runs {
		if len(first) == listedDuplicates {
			break
		} else if r := roleOf(run[0]); r == methods || r == itself {
			continue
		}
		for _, s := range run[:min(len(run), listedDuplicates-len(first))] {
			first = append(first, fmt.Sprintf("%s at %s", s.Facts().Qualified, place(s.File.Path, s.Facts().Line)))
		}
	}
	return first, b.total - b.inRole[methods] - b.inRole[itself]
}
