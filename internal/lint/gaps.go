package lint

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// gap is something that was not checked. It is said once, however many files it concerns.
type gap struct {
	check   string
	message string // with the remedy, where there is one
	detail  gapDetail
}

type gapDetail struct {
	Reason   string `json:"reason"`
	Language string `json:"language,omitempty"`
	Fatal    bool   `json:"fatal,omitempty"` // it fails any gate
}

// skip says that the running check could not judge these paths, or, with none, anything.
func (p *pass) skip(reason, message string, paths ...string) {
	p.leave(gap{check: p.check.Name, message: message, detail: gapDetail{Reason: reason}}, paths...)
}

// skipLanguage says that the running check has no rules for a file's language.
func (p *pass) skipLanguage(s *side) {
	p.leave(gap{p.check.Name, "there are no rules for " + s.language.Name, gapDetail{Reason: "no_rules_for_language", Language: s.language.Name}}, s.path)
}

// fail says that the running check broke down.
func (p *pass) fail(err error) {
	p.leave(gap{p.check.Name, fmt.Sprintf("the check failed: %v", err), gapDetail{Reason: "check_failed", Fatal: true}})
}

func (p *pass) leave(g gap, paths ...string) {
	if len(paths) == 0 {
		paths = []string{""}
	}
	for _, name := range paths {
		if !g.detail.Fatal && p.silencedByPath(g.check, name) {
			continue
		}
		if p.gapPaths[g] == nil {
			p.gaps = append(p.gaps, g)
		}
		p.gapPaths[g] = append(p.gapPaths[g], name)
	}
}

func (p *pass) gapFindings() []verdict.Finding {
	var found []verdict.Finding
	for _, g := range p.gaps {
		paths := slices.Compact(slices.Sorted(slices.Values(p.gapPaths[g])))
		found = append(found, newFinding(g.check, finding{
			severity: verdict.SeverityNotChecked, path: paths[0], message: g.message, evidence: render.Some(paths, 5), detail: g.detail,
		}))
	}
	return found
}

// unreadCode are the extensions of programming languages that a user might expect to be checked.
const unreadCode = ".vue .svelte .astro .dart .ex .exs .erl .hs .ml .clj .pl .pm .r .jl .zig .nim .m .mm .fs .groovy .ps1 .pyx .sol .f90"

// cover reports the parts of the change that no check reads.
func (p *pass) cover(gaps []changes.Gap) {
	for _, g := range gaps {
		switch {
		case g.Reason == "binary" && p.isOwedReading(g.Path):
			g.Fatal, g.Message = true, "the diff has no text for this source file; make it with git diff --text, or use --since"
		case p.CI && (g.Reason == "too_large" || g.Reason == "ignored_text") && p.isOwedReading(g.Path):
			g.Fatal, g.Message = true, g.Message+"; to let it through, silence its path in winnow.toml"
		}
		p.leave(gap{coverage, g.Message, gapDetail{Reason: g.Reason, Fatal: g.Fatal}}, g.Path)
	}
	for _, f := range p.pairs {
		switch extension := strings.ToLower(path.Ext(f.latest().path)); {
		case f.new == nil:
		case p.leavesOut(f.new.path):
			if p.CI && f.new.language != nil && f.new.language.IsCode() {
				p.skip("foreign", "fixtures and other people's code are not judged", f.new.path)
			}
		case f.old != nil && bytes.Equal(f.old.raw, f.new.raw):
			if f.old.path == f.new.path {
				p.skip("mode_only", "only the file's mode changes", f.new.path)
			}
		case textio.IsBinary(f.new.raw) && !isVideo(f.new.raw) && p.isOwedReading(f.new.path):
			p.leave(gap{coverage, "this source file was not read: " + textio.ErrBinary.Error(), gapDetail{Reason: "binary", Fatal: true}}, f.new.path)
		case textio.IsBinary(f.new.raw):
			p.skip("binary", "binary files are not read", f.new.path)
		case f.new.language == nil && slices.Contains(strings.Fields(unreadCode), extension):
			p.skip("no_grammar", "there is no grammar for "+extension+" files; to read them as another language, add them to [languages] in winnow.toml", f.new.path)
		}
	}
}

// isOwedReading reports whether a gate may not pass a file unread: it is the project's own
// source, the settings do not excuse it, and at the base it was neither binary nor generated.
func (p *pass) isOwedReading(name string) bool {
	language := p.Base.Languages.Of(name)
	if language == nil || !language.IsCode() || p.silencedByPath(coverage, name) || p.leavesOut(name) {
		return false
	}
	file, err := p.Base.Files.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	const headBytes = 8000                                 // as far as git looks
	head, _ := io.ReadAll(io.LimitReader(file, headBytes)) // what cannot be read excuses nothing
	return !textio.IsBinary(head) && !(&pair{old: p.newSide(name, head)}).isGenerated()
}

// isVideo recognises an MPEG transport stream, which shares TypeScript's extension.
func isVideo(data []byte) bool {
	const packet, sync = 188, 0x47
	return len(data) > packet && len(data)%packet == 0 && data[0] == sync && data[packet] == sync
}
