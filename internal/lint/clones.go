package lint

import (
	"fmt"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

var cloneCheck = Check{
	Name: "clone_delta", Input: PairsClones, run: checkClones,
	Doc: "A new block of code repeats another one, with at most its names and values changed.",
}

const listedSites = 20

// block is a block of one side of a changed file.
type block struct {
	facts.Block
	file *pair
	side *side
}

func (b block) site() cloneSite { return cloneSite{b.side.path, b.Line, b.EndLine} }

func (b block) key() string { return fmt.Sprintf("%016x", b.Key) }

func checkClones(p *pass) {
	var olds, news []block
	for _, f := range p.measured() {
		for _, b := range f.old.facts().Blocks {
			olds = append(olds, block{b, f, f.old})
		}
		if f.new == nil || p.tests().MayBeTest(f.new.path) {
			continue
		}
		for _, b := range f.new.facts().Blocks {
			news = append(news, block{b, f, f.new})
		}
		if p.Observe {
			p.observed.CloneInstances = []cloneInstance{}
		}
	}
	added := p.addedBlocks(olds, news)
	if len(added) == 0 && (!p.Observe || len(news) == 0) {
		return
	}
	if p.Hasty && !p.Observe && p.isPlainRework(olds, news, added) {
		return
	}
	if _, _, ok := p.snapshots(); !ok {
		p.observed.CloneInstances = nil
		return
	}
	duplicates := map[site]bool{} // the other check has said so already
	for _, f := range p.findings {
		if f.Check == duplicatesCheck.Name {
			duplicates[site{f.Path, int32(f.Line)}] = true
		}
	}
	var reported block
	for _, b := range added {
		if b.file == reported.file && b.Line >= reported.Line && b.EndLine <= reported.EndLine {
			continue
		}
		if sites := p.sitesOf(b.Key); len(sites) > 1 {
			if reported = b; !duplicates[site{b.side.path, b.Line}] {
				p.reportClone(b, sites)
			}
		}
	}
	for _, b := range news {
		if p.Observe && len(p.sitesOf(b.Key)) > 1 {
			p.observed.CloneInstances = append(p.observed.CloneInstances, cloneInstance{b.key(), b.site()})
		}
	}
}

// addedBlocks leaves out the blocks that were there before, in the same file or in another.
func (p *pass) addedBlocks(olds, news []block) []block {
	type key struct {
		key   uint64
		file  *pair
		first string
	}
	olds, news = pairUp(olds, news, func(b block) key { return key{b.Key, b.file, strings.TrimSpace(b.side.line(b.Line))} }, nil)
	olds, news = pairUp(olds, news, func(b block) key { return key{b.Key, b.file, ""} }, nil)
	olds, news = pairUp(olds, news, func(b block) uint64 { return b.Key }, nil)
	if p.ForPool { // nearly every fix edits a block in place, and hardly any makes a copy that way
		_, news = pairUp(olds, news, func(b block) key { return key{0, b.file, strings.TrimSpace(b.side.line(b.Line))} }, nil)
	}
	return news
}

// isPlainRework reports whether the added blocks only take the place of others, and have no known copy.
func (p *pass) isPlainRework(olds, news, added []block) bool {
	type start struct {
		file *pair
		line string
	}
	starts, copies := map[start]bool{}, map[uint64]int{}
	for _, b := range olds {
		starts[start{b.file, b.side.line(b.Line)}] = true
	}
	for _, b := range news {
		copies[b.Key]++
	}
	var keys []uint64
	for _, b := range added {
		if keys = append(keys, b.Key); copies[b.Key] > 1 || !starts[start{b.file, b.side.line(b.Line)}] {
			return false
		}
	}
	return len(news) <= len(olds) && p.Base.NeverSaw(keys)
}

// sitesOf lists the blocks with a key in the project's own code, tests aside.
func (p *pass) sitesOf(key uint64) []cloneSite {
	return share(p, fmt.Sprint("sites ", key), func() (sites []cloneSite) {
		for _, file := range p.holding(key) {
			if isForeign(file.Path) || file.Facts().Traits.Has(facts.Generated) {
				continue
			}
			for _, i := range p.shapesIn(file)[key].blocks {
				if b := file.Facts().Blocks[i]; !p.tests().MayBeTest(file.Path) {
					sites = append(sites, cloneSite{file.Path, b.Line, b.EndLine})
				}
			}
		}
		return sites
	})
}

func (p *pass) reportClone(b block, sites []cloneSite) {
	var others []string
	for _, site := range sites[:min(len(sites), 4)] {
		if site != b.site() {
			others = append(others, fmt.Sprintf("%s-%d", place(site.Path, site.Line), site.EndLine))
		}
	}
	p.report(finding{
		severity: verdict.SeverityAdvisory, path: b.side.path, line: b.Line, endLine: b.EndLine,
		message:  fmt.Sprintf("this block has the same shape as %s; share one copy", render.Count(len(sites)-1, "other")),
		evidence: "copies: " + strings.Join(others[:min(len(others), 3)], ", "),
		detail: map[string]any{
			"key": b.key(), "line": b.Line, "end_line": b.EndLine, "sites": sites[:min(len(sites), listedSites)], "sites_total": len(sites),
		},
	})
}
