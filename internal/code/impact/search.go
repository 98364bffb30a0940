package impact

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// Hit is a symbol that some words describe.
type Hit struct {
	graph.Symbol
	Relevance float64 // 1 for the best match
}

// BM25's constants, and what each place where a term can stand counts for beside the text.
const (
	saturation   = 1.2
	lengthWeight = 0.35
	pathWeight   = 1.5
	namesWeight  = 0.5 // of the symbols that a file declares
	nameWeight   = 1.5 // of the symbol itself
	symbolWeight = 0.5 // of a symbol's score, beside its file's
	asideWeight  = 0.5 // of a match in a test, or in generated or vendored code
	typicalSize  = 600 // of a symbol, in bytes
	mostTerms    = 64
)

const commonWords = " a an and are as at be but by do does for from has have if in into is it its no not of on or so that the this to was we when which with fix fixes fixed bug "

// Search finds the symbols whose names, paths and text have the query's words, best first.
// A word that occurs nowhere is replaced by the closest part of a name, and corrected says by which.
func (a *Analysis) Search(ctx context.Context, query string) (hits []Hit, corrected map[string]string, err error) {
	terms := termsOf(query)
	counts, err := a.count(ctx, terms)
	if err != nil {
		return nil, nil, err
	}
	if corrected = a.correct(terms, counts); len(corrected) > 0 {
		terms = termsOf(query + " " + strings.Join(slices.Sorted(maps.Values(corrected)), " "))
		if counts, err = a.count(ctx, terms); err != nil {
			return nil, nil, err
		}
	}
	rarity, averageSize := rarities(counts, len(terms.index))
	for _, c := range counts {
		if c.text != nil {
			hits = a.appendHits(hits, c, terms, rarity, averageSize)
		}
	}
	slices.SortStableFunc(hits, func(x, y Hit) int { return cmp.Compare(y.Relevance, x.Relevance) })
	for i := len(hits) - 1; i >= 0; i-- {
		hits[i].Relevance /= hits[0].Relevance
	}
	return hits, corrected, nil
}

// terms are those of a query, numbered.
type terms struct {
	index map[string]int
	// lengths has, for each first byte, a bit for the length of each term that starts with it. It spares most look-ups.
	lengths [256]uint64
}

func termsOf(query string) *terms {
	t, text := &terms{index: map[string]int{}}, []byte(query)
	var buffer [longestTerm]byte
	for _, keepCommon := range []bool{false, true} {
		for start, end := range wordsOf(text) {
			if !keepCommon && strings.Contains(commonWords, " "+strings.ToLower(query[start:end])+" ") {
				continue
			}
			eachTerm(text[start:end], &buffer, func(term []byte) {
				if _, known := t.index[string(term)]; !known && len(t.index) < mostTerms {
					t.index[string(term)] = len(t.index)
					t.lengths[term[0]] |= 1 << (len(term) - 1)
				}
			})
		}
		if len(t.index) > 0 {
			break
		}
	}
	return t
}

// find visits each occurrence of a term in a text.
func (t *terms) find(text []byte, visit func(term, offset int)) {
	var buffer [longestTerm]byte
	for start, end := range wordsOf(text) {
		eachTerm(text[start:end], &buffer, func(term []byte) {
			if t.lengths[term[0]]&(1<<(len(term)-1)) != 0 {
				if number, ok := t.index[string(term)]; ok {
					visit(number, start)
				}
			}
		})
	}
}

// in is the set of terms that a name has.
func (t *terms) in(name string) (set uint64) {
	t.find([]byte(name), func(term, _ int) { set |= 1 << term })
	return set
}

// fileCounts are how often each term stands in a file, and in each of its symbols. They are nil if none does.
type fileCounts struct {
	file    *index.File
	inPath  uint64
	text    []float64
	symbols map[int32][]float64
}

func (a *Analysis) count(ctx context.Context, t *terms) ([]fileCounts, error) {
	counts := make([]fileCounts, len(a.g.Code()))
	return counts, a.g.Each(ctx, a.g.Code(), func(i int, f *index.File) {
		c := fileCounts{file: f, inPath: t.in(f.Path)}
		start := func() {
			if c.text == nil {
				c.text, c.symbols = make([]float64, len(t.index)), map[int32][]float64{}
			}
		}
		if c.inPath != 0 {
			start()
		}
		source, _ := f.Source() // the snapshot's Err reports a failure
		t.find(source, func(term, offset int) {
			start()
			holder := holderOf(f, int32(offset))
			if c.symbols[holder] == nil {
				c.symbols[holder] = make([]float64, len(t.index))
			}
			c.text[term]++
			c.symbols[holder][term]++
		})
		counts[i] = c
	})
}

// holderOf finds the innermost function, type or global whose text or comment has an offset.
func holderOf(f *index.File, offset int32) int32 {
	symbols := f.Facts().Symbols
	at := int32(sort.Search(len(symbols), func(i int) bool {
		return symbols[i].Span.Start > offset && (symbols[i].Doc.End == 0 || symbols[i].Doc.Start > offset)
	})) - 1
	for at >= 0 && symbols[at].Traits.Has(facts.Assigned) { // a field that a method assigns stands in that method's text
		at--
	}
	for at != facts.Top && (offset >= symbols[at].Span.End || followsHolder(graph.Symbol{File: f, Index: at})) {
		at = symbols[at].Parent
	}
	return at
}

func rarities(counts []fileCounts, terms int) (rarity []float64, averageSize float64) {
	rarity = make([]float64, terms)
	for _, c := range counts {
		averageSize += float64(c.file.Size) / float64(len(counts))
		for term, count := range c.text {
			if count > 0 || c.inPath&(1<<term) != 0 {
				rarity[term]++
			}
		}
	}
	for term, files := range rarity {
		rarity[term] = math.Log(1 + (float64(len(counts))-files+0.5)/(files+0.5))
	}
	return rarity, max(averageSize, 1)
}

func saturated(count, relativeSize float64) float64 {
	return count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*relativeSize))
}

func sumOver(set uint64, rarity []float64) (sum float64) {
	for term, weight := range rarity {
		if set&(1<<term) != 0 {
			sum += weight
		}
	}
	return sum
}

func (a *Analysis) appendHits(hits []Hit, c fileCounts, t *terms, rarity []float64, averageSize float64) []Hit {
	first, declared := len(hits), uint64(0)
	for _, index := range slices.Sorted(maps.Keys(c.symbols)) {
		s := graph.Symbol{File: c.file, Index: index}
		hit, size := Hit{Symbol: s}, float64(c.file.Size)
		if !s.IsTop() {
			named := t.in(s.Facts().Name)
			declared |= named
			size, hit.Relevance = float64(s.Facts().Span.End-s.Facts().Span.Start), nameWeight*sumOver(named, rarity)
		}
		for term, count := range c.symbols[index] {
			hit.Relevance += rarity[term] * saturated(count, size/typicalSize)
		}
		hits = append(hits, hit)
	}
	if len(hits) == first {
		hits = append(hits, Hit{Symbol: graph.Top(c.file)})
	}
	fileScore, weight := pathWeight*sumOver(c.inPath, rarity)+namesWeight*sumOver(declared, rarity), 1.0
	for term, count := range c.text {
		fileScore += rarity[term] * saturated(count, float64(c.file.Size)/averageSize)
	}
	if a.IsTest(c.file) || c.file.Facts().Traits.Has(facts.Generated) ||
		testfiles.IsVendored(c.file.Path) {
		weight = asideWeight
	}
	for i := first; i < len(hits); i++ {
		hits[i].Relevance = weight * (fileScore + symbolWeight*hits[i].Relevance)
	}
	return hits
}

// enoughFiles is the number of matching files below which a query is taken to be misspelt or cut short.
const enoughFiles = 3

func (a *Analysis) correct(t *terms, counts []fileCounts) map[string]string {
	var found uint64
	files := 0
	for _, c := range counts {
		if found |= c.inPath; c.text != nil {
			files++
		}
		for term, count := range c.text {
			if count > 0 {
				found |= 1 << term
			}
		}
	}
	if files >= enoughFiles {
		return nil
	}
	vocabulary := map[string]bool{}
	var buffer [longestTerm]byte
	for _, s := range a.edges.Nodes {
		if !s.IsTop() {
			eachTerm([]byte(a.edges.Outline(s).Name), &buffer, func(term []byte) { vocabulary[string(term)] = true })
		}
	}
	known, corrected := slices.Sorted(maps.Keys(vocabulary)), map[string]string{}
	for term, number := range t.index {
		if found&(1<<number) != 0 {
			continue
		}
		if closest := graph.Closest(term, slices.Values(known), 1); len(closest) > 0 {
			corrected[term] = closest[0]
		} else if i := slices.IndexFunc(known, func(whole string) bool { return strings.Contains(whole, term) }); i >= 0 && len(term) > 2 {
			corrected[term] = known[i]
		}
	}
	return corrected
}

// Strategy is how a search weighs a symbol's importance against its words.
type Strategy string

// The strategies.
const (
	Combined     Strategy = "combined"   // relevance, raised by PageRank
	ByDependents Strategy = "dependency" // relevance, raised by the number of direct users
	ByImportance Strategy = "importance" // PageRank alone, among the matches
)

// Result is a hit with its final score.
type Result struct {
	Hit
	Importance float64 // from 0 to 1
	Score      float64
}

// importanceWeight is how much the most important symbol's relevance is raised.
const importanceWeight = 0.2

// Order scores hits by a strategy, best first.
func (a *Analysis) Order(hits []Hit, strategy Strategy) []Result {
	ranking, mostUsers := a.Importance(graph.Damping), 1
	for _, rank := range ranking.Ranks {
		mostUsers = max(mostUsers, rank.In)
	}
	results := make([]Result, len(hits))
	for i, hit := range hits {
		rank := ranking.Of(hit.Symbol)
		r := Result{Hit: hit, Importance: 1 - rank.Top/100}
		switch strategy {
		case ByImportance:
			r.Score = r.Importance
		case ByDependents:
			r.Importance = math.Log1p(float64(rank.In)) / math.Log1p(float64(mostUsers))
			r.Score = r.Relevance * (1 + r.Importance)
		default:
			r.Score = r.Relevance * (1 + importanceWeight*r.Importance)
		}
		results[i] = r
	}
	slices.SortStableFunc(results, func(x, y Result) int { return cmp.Compare(y.Score, x.Score) })
	return results
}
