package lint

import (
	"fmt"

	"github.com/patchwinnow/winnow/internal/code/facts"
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
		_, after, ok := p.snapshots()
		if !ok {
			return
		}
		var copies []string
		for _, f := range p.holding(after, u.Measure.BodyKey) {
			for _, s := range f.Facts().Symbols {
				// Methods of one name often agree by nature: constructors, accessors, the parts of an interface.
				sameRole := s.Name == u.Name && (s.Kind == facts.Method || f.Path == path && s.Line == u.Line)
				if s.Measure.BodyKey == u.Measure.BodyKey && !sameRole && !isForeign(f.Path) && !p.tests().MayBeTest(f.Path) {
					copies = append(copies, fmt.Sprintf("%s at %s", s.Qualified, place(f.Path, s.Line)))
				}
			}
		}
		if len(copies) > 0 {
			p.report(finding{
				severity: verdict.SeverityAdvisory, path: path, line: u.Line, endLine: u.EndLine, evidence: render.Some(copies, listedDuplicates),
				message: fmt.Sprintf("%s has the same body as %s; call that instead", u.Qualified, render.Count(len(copies), "other function")),
				detail:  map[string]any{"unit": u.Qualified, "sites_total": len(copies)},
			})
		}
	}
}
