package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// SliceRequest asks for some lines of a file, or for a symbol's.
type SliceRequest struct {
	Path      string
	Lines     [][2]int // first and last, from 1; none means the whole file
	Symbol    string   // instead of Path and Lines
	Context   *int     // lines around each range; 10
	MaxTokens int      // 16000
}

// Slice is numbered lines, with the headers of the symbols around them and "..." for each gap.
type Slice struct {
	Answer
	Path         string   `json:"path"`
	Language     string   `json:"language"`
	Intervals    [][2]int `json:"intervals"`
	Source       string   `json:"text"`
	OmittedLines int      `json:"omitted_lines"`
}

const (
	defaultContext = 10
	maxContext     = 200
	// longestLine keeps one line of minified code from taking a whole budget.
	longestLine = 2000
)

func contextLines(requested *int) (int, error) {
	if requested == nil {
		return defaultContext, nil
	}
	lines := *requested
	return lines, bounded("context", &lines, 0, 0, maxContext)
}

// Slice reads parts of a file.
func (r *Repo) Slice(ctx context.Context, q SliceRequest) (*Slice, error) {
	around, err := contextLines(q.Context)
	if err = errors.Join(err, bounded("max tokens", &q.MaxTokens, answerBudget, minBudget, maxBudget)); err != nil {
		return nil, err
	}
	if q.Symbol == "" && q.Path == "" || q.Symbol != "" && len(q.Lines) > 0 {
		return nil, errors.New("give a file with its lines, or a symbol")
	}
	for _, lines := range q.Lines {
		if lines[0] < 1 || lines[1] < lines[0] {
			return nil, fmt.Errorf("lines %d:%d are not a range: lines count from 1, and the first comes first", lines[0], lines[1])
		}
	}
	return askWith(ctx, r.glance, func(v *view) (*Slice, error) {
		if q.Symbol != "" {
			s, err := v.one(q.Symbol)
			if err != nil {
				return nil, err
			}
			return sliceOf(s.File, [][2]int{linesOf(s)}, around, q.MaxTokens)
		}
		f, err := v.file(q.Path)
		if err != nil {
			return nil, err
		}
		return sliceOf(f, q.Lines, around, q.MaxTokens)
	})
}

func linesOf(s graph.Symbol) [2]int { return [2]int{int(s.Facts().StartLine), int(s.Facts().EndLine)} }

// sourceLines returns a file's lines without their ends.
func sourceLines(f *index.File) ([]string, error) {
	source, err := f.Source()
	if err != nil {
		return nil, err
	}
	if slices.Contains(source, 0) {
		return nil, notFoundf("%s is binary", f.Path)
	}
	var lines []string
	for line := range strings.Lines(string(source)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, nil
}

func numbered(number int, line string) string {
	return fmt.Sprintf("%d| %s\n", number, clip(line, longestLine))
}

func languageName(f *index.File) string {
	if f.Language == nil {
		return ""
	}
	return f.Language.Name
}

func sliceOf(f *index.File, ranges [][2]int, around, budget int) (*Slice, error) {
	lines, err := sourceLines(f)
	if err != nil {
		return nil, err
	}
	if len(ranges) == 0 && len(lines) > 0 {
		ranges = [][2]int{{1, len(lines)}}
	}
	s := &Slice{Path: f.Path, Language: languageName(f), Intervals: [][2]int{}}
	for _, wanted := range slices.SortedFunc(slices.Values(ranges), func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) }) {
		if wanted[0] > len(lines) {
			return nil, notFoundf("%s ends at line %d, before line %d", f.Path, len(lines), wanted[0])
		}
		first, last := max(wanted[0]-around, 1), min(min(wanted[1], len(lines))+around, len(lines))
		if n := len(s.Intervals); n > 0 && first <= s.Intervals[n-1][1]+1 {
			s.Intervals[n-1][1] = max(last, s.Intervals[n-1][1])
		} else {
			s.Intervals = append(s.Intervals, [2]int{first, last})
		}
	}
	shown := make([]bool, len(lines)+1)
	for _, interval := range s.Intervals {
		for line := interval[0]; line <= interval[1]; line++ {
			shown[line] = true
		}
		for holder := graph.At(f, interval[0]); holder.Index != facts.Top; holder = holder.Parent() {
			shown[min(int(holder.Facts().Line), len(lines))] = true
		}
	}
	var text strings.Builder
	for i, line := range lines {
		if shown[i+1] {
			text.WriteString(numbered(i+1, line))
		} else if i == 0 || shown[i] {
			text.WriteString("...\n")
		}
	}
	s.Source, s.OmittedLines = shorten(text.String(), budget)
	return s, nil
}

// Text renders the result.
func (s *Slice) Text() string {
	p := s.newPage()
	p.line("%s", s.Path)
	p.block("", s.Source)
	p.omitted(s.OmittedLines, "line", "ask for fewer lines")
	return p.String()
}
