package navigate

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// A focus is what a user's words point at.
type focus struct {
	files   []*index.File
	symbols []graph.Symbol
}

// rareWord is the number of files in which a word may occur and still point at them.
const rareWord = 5

// placePattern finds the path and the line in a traceback's frame, a blob's URL or path:line.
var placePattern = lazy.Regexp(`File "([^"]+)"(?:, line (\d+))?|([^\s()"']+\.\w+)(?:#L|:)(\d+)`)

// focus tries the words as a path, the end of a path, a module, a symbol, and last as a rare word.
func (v *view) focus(words string) focus {
	words = strings.TrimSpace(words)
	name, line := words, 0
	if match := placePattern().FindStringSubmatch(words); match != nil {
		name = match[1] + match[3]
		line, _ = strconv.Atoi(match[2] + match[4]) // 0 if there is none
	}
	if files := v.filesNamed(path.Clean(strings.ReplaceAll(name, `\`, "/"))); len(files) == 1 && line > 0 {
		return focus{files, []graph.Symbol{graph.At(files[0], line)}}
	} else if len(files) > 0 {
		return focus{files: files}
	}
	found := focus{symbols: v.Lookup(strings.TrimSuffix(words, "()"))}
	for _, s := range found.symbols {
		found.files = append(found.files, s.File)
	}
	if found.files = slices.Compact(found.files); len(found.files) == 0 && words != "" {
		found.files = v.filesWithRareWord(words)
	}
	return found
}

func (v *view) filesNamed(name string) []*index.File {
	if name == "." {
		return nil
	}
	for tail, more := name, true; more; _, tail, more = strings.Cut(tail, "/") { // the path may start elsewhere
		if f := v.File(tail); f != nil {
			return []*index.File{f}
		}
	}
	module := "/" + strings.ReplaceAll(name, ".", "/")
	_, installed, _ := strings.Cut(name, "-packages/")
	for _, fits := range []func(string) bool{
		func(file string) bool {
			return strings.HasSuffix(file, "/"+name) || installed != "" && strings.HasSuffix(file, "/"+installed)
		},
		func(file string) bool { return strings.HasPrefix(file, "/"+name+"/") && strings.Contains(name, "/") },
		func(file string) bool {
			stem := strings.TrimSuffix(file, path.Ext(file))
			return strings.HasSuffix(stem, module) || strings.HasSuffix(stem, module+"/__init__") || strings.HasSuffix(stem, module+"/index")
		},
		func(file string) bool { return strings.HasSuffix(path.Dir(file), "/"+name) && len(v.Named(name)) == 0 },
	} {
		if files := slices.DeleteFunc(slices.Clone(v.Code()), func(f *index.File) bool { return !fits("/" + f.Path) }); len(files) > 0 {
			return files
		}
	}
	return nil
}

func (v *view) filesWithRareWord(word string) (files []*index.File) {
	for _, f := range v.Code() {
		if source, err := f.Source(); err == nil && strings.Contains(string(source), word) && !v.Tests.IsTest(f.Path) {
			if files = append(files, f); len(files) > rareWord {
				return nil
			}
		}
		if v.ctx.Err() != nil {
			return nil
		}
	}
	return files
}

// ranking is the files of code, ranked from some foci. Its slices go by a file's place in Code.
type ranking struct {
	edges      *graph.Edges
	links      []graph.FileLink
	rank       []float64
	order      []int // places, best first
	seeds      []*index.File
	symbols    []graph.Symbol // those that the foci name
	unresolved []string
}

// rankFiles gives each focus one vote, split among its files.
func (v *view) rankFiles(foci []string) (*ranking, error) {
	edges, err := v.Edges(v.ctx)
	links, linksErr := v.FileLinks(v.ctx)
	if err = cmp.Or(err, linksErr); err != nil {
		return nil, err
	}
	r, restart := &ranking{edges: edges, links: links, unresolved: []string{}}, make([]float64, len(v.Code()))
	for _, words := range foci {
		found := v.focus(words)
		if r.symbols = append(r.symbols, found.symbols...); len(found.files) == 0 {
			r.unresolved = append(r.unresolved, words)
		}
		for _, f := range found.files {
			if place := v.Place(f); place < 0 || restart[place] == 0 {
				r.seeds = append(r.seeds, f)
			}
			if place := v.Place(f); place >= 0 {
				restart[place] += 1 / float64(len(found.files))
			}
		}
	}
	r.rank, r.order = graph.PageRank(graph.Plain(links), restart, graph.Damping), make([]int, len(restart))
	for i := range r.order {
		r.order[i] = i
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(rounded(r.rank[b]), rounded(r.rank[a])) })
	return r, v.ctx.Err()
}
