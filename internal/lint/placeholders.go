package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

var placeholderCheck = Check{
	Name: "placeholder", Input: Pairs, run: checkPlaceholders,
	Doc: "Code is replaced by a comment saying that the rest is unchanged.",
}

// commentedData are the extensions of the files besides code that a placeholder ruins. Prose may well show one.
const commentedData = ".yaml .yml .toml .ini .cfg .css .scss .html .xml .vue .svelte .sql .tf .proto"

// The parts of a placeholder, in lower case and without punctuation.
const (
	lead    = `(?:(?:keep|leave|insert|all|the|your) )*`
	anyRest = lead + `(?:rest|remainder)(?: of(?: \w+){1,5})?`
	theRest = lead + `(?:rest|everything else|` +
		`(?:rest of|remainder of|existing|previous|original|remaining|other|unchanged|same)(?: \w+){0,3} ` +
		`(?:code|implementation|logic|body|contents?|config|configuration|file|class|module|component|` +
		`(?:method|function|import|test|field|case|route|handler|line|style|setting|export|member|helper|definition|step|job)s?|` +
		`classes|properties))`
	isAsBefore = `(?:(?:is|are|remains?|stays?|left|kept) )?(?:unchanged|unmodified|untouched|(?:the )?same(?: as (?:before|above))?|` +
		`as (?:before|is|it was)|(?:omitted|truncated|elided)(?: for brevity)?|not shown|no changes?(?: needed)?)`
	where = `(?: (?:goes |go |continues )?(?:here|below|above)| follows)?`
)

var (
	lineComment = lazy.Regexp(`(?:^|[\s{(])(//+|#+|/\*+|<!--|--)(.*?)(?:\*/|-->|$)`)
	word        = lazy.Regexp(`\w+`)
	saysBoth    = lazy.Regexp(`^(?:` + anyRest + `|` + theRest + `) (?:` + isAsBefore + where + `|(?:goes |go )?here)$`)
	saysEither  = lazy.Regexp(`^(?:` + theRest + `|(?:\w+ ){0,4}` + isAsBefore + `)` + where + `$`)
	saysRest    = lazy.Regexp(`^` + anyRest + `$`)
	saysOld     = lazy.Regexp(`^` + lead + `(?:existing|previous|original|remaining|unchanged)(?: \w+){1,5}$`)
	emptyBody   = lazy.Regexp(`^(?:pass|\.\.\.|)$|\{\s*\}[;,]?$`)
)

// A wording is how plainly a comment stands for code.
type wording int

const (
	innocent wording = iota
	vague            // "unchanged", or only dots: people write that too
	plain            // "rest of the file unchanged", "... existing code ..."
)

func wordingOf(line string) wording {
	if !strings.ContainsAny(line, "#/-") {
		return innocent
	}
	at := lineComment().FindStringSubmatchIndex(line)
	if at == nil {
		return innocent
	}
	text := strings.ReplaceAll(strings.ToLower(line[at[4]:at[5]]), "…", "...")
	words, trailsOff := strings.Join(word().FindAllString(text, -1), " "), strings.Contains(text, "...")
	code := strings.TrimSpace(line[:at[2]] + line[at[1]:])
	switch either := saysEither().MatchString(words); {
	case saysBoth().MatchString(words) || trailsOff && (either || saysRest().MatchString(words)) ||
		strings.Count(text, "...") > 1 && saysOld().MatchString(words):
		return plain
	case (either || trailsOff && words == "") && emptyBody().MatchString(code):
		return vague
	}
	return innocent
}

func checkPlaceholders(p *pass) {
	data := slices.DeleteFunc(slices.Clone(p.pairs), func(f *pair) bool {
		s := f.latest()
		return s.language != nil && s.language.IsCode() || isForeign(s.path) || !slices.Contains(strings.Fields(commentedData), path.Ext(s.path))
	})
	for _, f := range slices.Concat(p.code(), data) {
		for _, number := range f.new.linesNotIn(f.old) {
			says := wordingOf(f.new.line(number))
			if says == innocent || !p.hasLoneComment(f.new, number) {
				continue
			}
			lost, gained := p.replacedAround(f, number)
			found := finding{severity: verdict.SeverityWarning, path: f.new.path, line: number, detail: map[string]any{"lines_lost": lost}}
			switch {
			case says == plain && lost > 0 || lost > 1 && lost >= 3*gained:
				found.message = "this comment takes the place of " + render.Count(lost, "line") + " of code; put the code back"
			case says == plain:
				found.severity, found.message = verdict.SeverityAdvisory, "this comment seems to stand for code that was never written out"
			default:
				continue
			}
			p.report(found)
		}
	}
}

// hasLoneComment tells a comment from the text of a string, and from one line of a paragraph or of an example in it.
func (p *pass) hasLoneComment(s *side, number int32) bool {
	isProse := func(line string) bool { return isCommentLine(strings.TrimSpace(line)) && wordingOf(line) == innocent }
	if isProse(s.line(number-1)) && isProse(s.line(number+1)) {
		return false
	}
	lines := share(p, "comments "+s.path, func() map[int32]bool {
		tree, err := s.tree()
		if err != nil {
			return nil
		}
		starts := map[int32]bool{}
		for n := range tree.Root().Preorder() {
			if strings.Contains(n.Kind(), "comment") {
				starts[s.lineOf(n)] = true
			}
		}
		return starts
	})
	return lines == nil || lines[number]
}

// replacedAround counts the lines of code that went and came between the nearest lines that stayed. Code that moved is neither.
func (p *pass) replacedAround(f *pair, number int32) (lost, gained int) {
	if f.old == nil {
		return 0, 0
	}
	olds, news := p.linePlaces(f.old), p.linePlaces(f.new)
	anchor := func(step, edge int32) (old, now int32) {
		for now = number + step; now > 0 && int(now) <= len(f.new.lines()); now += step {
			if text := strings.TrimSpace(f.new.line(now)); len(olds[text]) == 1 && len(news[text]) == 1 {
				return olds[text][0], now
			}
		}
		return edge, now
	}
	oldFrom, from := anchor(-1, 0)
	oldTo, to := anchor(1, int32(len(f.old.lines())+1))
	growth := share(p, "line growth", p.lineGrowth)
	count := func(s *side, from, to int32, sign int) (n int) {
		for at := from + 1; at < to; at++ {
			text := strings.TrimSpace(s.line(at))
			if growth[text]*sign > 0 && word().MatchString(text) && !isCommentLine(text) && wordingOf(text) == innocent {
				n++
			}
		}
		return n
	}
	return count(f.old, oldFrom, oldTo, -1), count(f.new, from, to, 1)
}

// linePlaces lists where each line of a side stands, whatever its indentation.
func (p *pass) linePlaces(s *side) map[string][]int32 {
	type key struct{ places *side }
	return share(p, key{s}, func() map[string][]int32 {
		places := map[string][]int32{}
		for i, line := range s.lines() {
			if text := strings.TrimSpace(line); text != "" {
				places[text] = append(places[text], int32(i+1))
			}
		}
		return places
	})
}

// lineGrowth is how many copies of each line the whole change adds.
func (p *pass) lineGrowth() map[string]int {
	growth := map[string]int{}
	for _, f := range p.pairs {
		for s, sign := range map[*side]int{f.old: -1, f.new: 1} {
			if s == nil {
				continue
			}
			for text, places := range p.linePlaces(s) {
				growth[text] += sign * len(places)
			}
		}
	}
	return growth
}
