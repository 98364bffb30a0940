// Package report turns a run or a batch into a bounded description of it, and
// writes that as one offline HTML page or as Markdown.
package report

import (
	"cmp"
	"fmt"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// Report is the data behind a page. It has either a Run or a Batch.
type Report struct {
	Title    Text             `json:"title"`
	Strategy verdict.Strategy `json:"strategy"`
	Run      *Run             `json:"run,omitempty"`
	Batch    *Batch           `json:"batch,omitempty"`
}

// Run describes one verdict file.
type Run struct {
	Answer   Answer        `json:"answer"`
	Disputed List[Dispute] `json:"disputed"`
	Funnel   []Bar         `json:"funnel"`
	Setup    List[Note]    `json:"setup"`
	Clusters List[Cluster] `json:"clusters"`
	Matrix   *Matrix       `json:"matrix,omitempty"` // nil when no candidate was tested
	Others   []Group       `json:"others,omitempty"`
	Time     Time          `json:"time"`
}

// Note is a piece of the user's text under a label of ours.
type Note struct {
	Label string `json:"label"`
	Text  Text   `json:"text,omitempty"`
}

// Bar is one line of a bar chart.
type Bar struct {
	Label   Text    `json:"label"`
	Value   float64 `json:"value"`
	Percent float64 `json:"percent"` // of the chart's whole
}

// List is the first items of a list that may be long.
type List[T any] struct {
	Items   []T `json:"items,omitempty"`
	LeftOut int `json:"left_out,omitempty"`
}

// Total counts the items, shown or not.
func (l List[T]) Total() int { return len(l.Items) + l.LeftOut }

// listOf describes the first few of all.
func listOf[S, T any](all []S, most int, describe func(S) T) List[T] {
	list := List[T]{LeftOut: max(0, len(all)-most)}
	for _, item := range all[:len(all)-list.LeftOut] {
		list.Items = append(list.Items, describe(item))
	}
	return list
}

func firstOf[T any](all []T, most int) List[T] {
	return listOf(all, most, func(item T) T { return item })
}

// limits bound one run's section.
type limits struct {
	clusters, perGroup, names, columns, tests, slowest int
	diffBytes, logBytes                                int
	textBytes                                          int // all diffs and logs together
}

// fewNames bounds a list within a sentence, so that a large pool does not push the rest off the screen.
const fewNames = 5

// limitsFor shares a page between runs.
func limitsFor(runs int) limits {
	const pageText = 6 << 20
	l := limits{clusters: 3, perGroup: 4, names: 5, columns: 12, tests: 12, slowest: 3, diffBytes: 4 << 10, logBytes: 1 << 10}
	if runs <= 5 {
		l = limits{clusters: 50, perGroup: 100, names: 20, columns: 60, tests: 150, slowest: 10, diffBytes: 32 << 10, logBytes: 8 << 10}
	} else if runs <= 100 {
		l = limits{clusters: 10, perGroup: 20, names: 10, columns: 40, tests: 40, slowest: 5, diffBytes: 8 << 10, logBytes: 2 << 10}
	}
	l.textBytes = pageText / max(1, runs)
	return l
}

// builder describes one run.
type builder struct {
	limits   // textBytes falls as excerpts are taken
	file     *verdict.File
	ranking  verdict.Ranking
	byID     map[string]*verdict.Candidate
	excluded map[string]string // why each candidate without a vote has none
}

func newBuilder(file *verdict.File, ranking verdict.Ranking, l limits) *builder {
	b := &builder{limits: l, file: file, ranking: ranking, byID: map[string]*verdict.Candidate{}, excluded: map[string]string{}}
	for i := range file.Candidates {
		b.byID[file.Candidates[i].ID] = &file.Candidates[i]
	}
	for _, e := range ranking.Excluded {
		b.excluded[e.ID] = e.Reason
	}
	return b
}

func (b *builder) count(fits func(*verdict.Candidate) bool) (n int) {
	for _, c := range b.byID {
		if fits(c) {
			n++
		}
	}
	return n
}

// OfRun describes one verdict file.
func OfRun(file *verdict.File, strategy verdict.Strategy, required verdict.Tier) (*Report, error) {
	ranking, err := file.VoteWithin(strategy, required)
	if err != nil {
		return nil, err
	}
	b := newBuilder(file, ranking, limitsFor(1))
	return &Report{Title: Text(cmp.Or(file.Run.Instance, file.Run.Receipt.Repo)), Strategy: ranking.Strategy, Run: b.run()}, nil
}

// run takes its excerpts in the order of their worth, since they share one allowance.
func (b *builder) run() *Run {
	others := b.others()
	ranked := b.inRankOrder(others)
	return &Run{
		Answer:   b.answer(),
		Disputed: b.disputes(ranked),
		Funnel:   funnelBars(b.file.Funnel(), b.stages(), b.winningVotes()),
		Setup:    b.setup(),
		Clusters: listOf(b.ranking.Clusters, b.clusters, b.cluster),
		Matrix:   b.matrix(ranked),
		Others:   b.groups(others),
		Time:     b.time(),
	}
}

// stages says which of the funnel's optional stages took place.
type stages struct{ tests, reproduction bool }

func (b *builder) stages() stages {
	judged := !b.file.Run.NoTests && b.file.Run.Baseline == verdict.BaselineOK
	return stages{tests: judged, reproduction: judged && b.file.Run.ReproValid}
}

func (b *builder) winningVotes() int {
	if len(b.ranking.Clusters) == 0 {
		return 0
	}
	return b.ranking.Clusters[0].Size
}

func funnelBars(f verdict.Funnel, had stages, winningVotes int) []Bar {
	var bars []Bar
	add := func(label string, count int) {
		bars = append(bars, bar(Text(label), float64(count), float64(f.Candidates)))
	}
	add("candidates", f.Candidates)
	add("apply", f.Applied)
	add(fmt.Sprintf("change code and compile (%s distinct)", number(float64(f.Distinct))), f.Changed)
	if had.tests {
		add("break no test", f.Passed)
	}
	if had.reproduction {
		add("also pass the reproduction", f.Fixed)
	}
	add("make the top-ranked change", winningVotes)
	return bars
}

func bar(label Text, value, whole float64) Bar {
	if whole <= 0 {
		return Bar{Label: label, Value: value}
	}
	return Bar{Label: label, Value: value, Percent: 100 * value / whole}
}

// setup says what was run, and on what.
func (b *builder) setup() List[Note] {
	run := b.file.Run
	var notes []Note
	add := func(label, text string) {
		if text != "" {
			notes = append(notes, Note{label, Text(text)})
		}
	}
	add("Repository", run.Receipt.Repo)
	add("Base", cmp.Or(run.Base, run.Receipt.Head))
	add("Tests", run.TestCmd)
	add("Baseline", run.BaselineDetail)
	if run.Sandbox != "" {
		add("Sandbox", fmt.Sprintf("%s, %s, time limit %d s", run.Sandbox, render.Count(run.Jobs, "job"), run.Timeout))
	}
	always := len(notes)
	for _, repro := range reproductions(run) {
		add("Reproduction", fmt.Sprintf("%s (%s): %s", repro.Name, repro.Verdict, repro.Cmd))
	}
	return firstOf(notes, always+b.names)
}

// reproductions also finds the single, unnamed one of agentless-mcp's files.
func reproductions(run verdict.Run) []verdict.Reproduction {
	if len(run.Reproductions) == 0 && run.ReproCmd != nil {
		return []verdict.Reproduction{{Name: "reproduction", Cmd: *run.ReproCmd, Verdict: run.ReproVerdict}}
	}
	return run.Reproductions
}
