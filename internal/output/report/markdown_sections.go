package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
)

var levelSigns = map[Level]string{levelGood: "✅", levelCaution: "⚠️", levelBad: "❌"}

func (d *document) run(r *Run) {
	d.answer(r.Answer)
	d.disputes(r.Disputed)
	d.block("#### Funnel")
	d.chart("Stage", "Candidates", r.Funnel, number)
	if len(r.Clusters.Items) > 0 {
		d.clusters(r.Clusters)
	}
	if r.Matrix != nil {
		d.matrix(r.Matrix)
	}
	if len(r.Others) > 0 {
		d.others(r.Others)
	}
	d.time(r.Time)
	d.block("#### What was run")
	d.notes(r.Setup)
}

func (d *document) answer(a Answer) {
	if a.Winner == nil {
		d.block("### %s %s", levelSigns[a.Level], a.Headline)
		d.block("- **Tier:** %s: %s", a.Tier, code(a.Detail))
	} else {
		d.block("### %s %s: %s", levelSigns[a.Level], a.Headline, code(*a.Winner))
		// With a winner, the detail is the vote's own words.
		d.block("- **Tier:** %s: %s\n- **Evidence:** %s", a.Tier, a.Detail, code(a.Evidence))
		if a.Reach != nil {
			d.line("- **Reach:** %s", a.Reach.markdown())
		}
		if a.Tied {
			d.line("- **Margin:** 0, **a tie**")
		} else {
			d.line("- **Margin:** %s", number(a.Margin))
		}
	}
	for _, caveat := range a.Caveats {
		d.line("- %s %s", levelSigns[levelCaution], caveat.markdown())
	}
	if a.Baseline != nil {
		d.output(*a.Baseline)
	}
}

func (n Note) markdown() string {
	if n.Text == "" {
		return n.Label
	}
	return n.Label + ": " + code(n.Text)
}

func (r Reach) markdown() string { return Note{r.Words(), r.Reason}.markdown() }

func codeList(names List[Text]) string {
	return render.FirstOf(names.Total(), listOf(names.Items, len(names.Items), code).Items)
}

func (d *document) disputes(disputes List[Dispute]) {
	if len(disputes.Items) == 0 {
		return
	}
	d.block("#### Disputed tests")
	d.table("Check", "Broken by")
	for _, dispute := range disputes.Items {
		d.row(code(dispute.Says), codeList(dispute.BrokenBy))
	}
	d.more(disputes.LeftOut, "Disputed tests")
}

func (d *document) notes(notes List[Note]) {
	if len(notes.Items) > 0 {
		d.line("")
	}
	for _, note := range notes.Items {
		d.line("- %s", note.markdown())
	}
	d.more(notes.LeftOut, "Notes")
}

func (d *document) chart(what, unit string, bars []Bar, format func(float64) string) {
	if len(bars) > 0 {
		d.table(what, unit)
	}
	for _, bar := range bars {
		d.row(code(bar.Label), format(bar.Value))
	}
}

func (d *document) clusters(clusters List[Cluster]) {
	d.block("#### Ranked changes")
	d.table("Rank", "Votes", "Score", "Candidates")
	for _, cluster := range clusters.Items {
		d.row(strconv.Itoa(cluster.Rank), strconv.Itoa(cluster.Members.Total()), number(cluster.Score), codeList(cluster.Members))
	}
	d.more(clusters.LeftOut, "Changes")
	var representatives []Candidate
	for _, cluster := range clusters.Items {
		representatives = append(representatives, cluster.Representative)
	}
	d.details(representatives, markdownDiffs)
}

func (d *document) others(groups []Group) {
	d.block("#### Other candidates")
	for _, group := range groups {
		d.block("**%s** (%d)", group.Fate, group.Candidates.Total())
		d.chart("Cause", "Candidates", group.Causes.Items, number)
		d.more(group.Causes.LeftOut, "Causes")
		d.table("Candidate", "Reason")
		for _, c := range group.Candidates.Items {
			d.row(code(c.ID)+marked(c.RestsOn != "", "fast"), code(c.Reason))
		}
		d.more(group.Candidates.LeftOut, "Candidates")
		d.details(group.Candidates.Items, max(1, markdownOutputs/len(groups)))
	}
}

// details folds away the diff, notes and output of the first few candidates that have any.
func (d *document) details(candidates []Candidate, most int) {
	var telling []Candidate
	for _, c := range candidates {
		if c.HasDetails() {
			telling = append(telling, c)
		}
	}
	shown := firstOf(telling, most)
	for _, c := range shown.Items {
		d.folded("Details of ", c.ID, func(d *document) { d.candidate(c) })
	}
	d.more(shown.LeftOut, "Details")
}

func (d *document) candidate(c Candidate) {
	d.excerpt("text", c.Refusals)
	d.notes(c.Notes)
	if c.RestsOn != "" {
		d.block("Its verdict rests on %s.", c.RestsOn)
	}
	for _, part := range c.Parts() {
		if part.Reach != nil {
			d.block("File %s. %s", code(part.Reach.Path), part.Reach.markdown())
		}
		d.excerpt("diff", &part.Diff)
	}
	d.more(c.Reach.LeftOut, "Files whose reach is")
	for _, edit := range c.SetAside.Items {
		d.block("Set aside: %s (%s)", code(edit.Path), code(edit.Reason))
	}
	d.more(c.SetAside.LeftOut, "Paths")
	if c.ExecutedAs != "" {
		d.block("Identical to %s, whose run it shares.", code(c.ExecutedAs))
	}
	for _, output := range c.Outputs {
		d.output(output)
	}
}

func (d *document) output(o Output) {
	d.block("Output of the %s: %s", o.Stage, o.Ending)
	d.excerpt("text", o.Stdout)
	d.excerpt("text", o.Stderr)
}

func marked(applies bool, mark string) string {
	if !applies {
		return ""
	}
	return " (" + mark + ")"
}

func (d *document) matrix(m *Matrix) {
	d.block("#### Tests by candidate")
	headings := []string{"Test", "At the base"}
	for _, column := range m.Columns.Items {
		heading := code(column.ID) + marked(column.Winner, "winner") + marked(column.Selected, "fast")
		if column.More > 0 {
			heading += fmt.Sprintf(" +%d", column.More)
		}
		headings = append(headings, heading)
	}
	d.table(headings...)
	for _, row := range m.Rows.Items {
		cells := []string{code(row.Name) + marked(row.Disputed, "disputed"), row.Base.Sign()}
		if !row.Command {
			cells[0] = "↳ " + cells[0]
		}
		for _, cell := range row.Cells {
			cells = append(cells, cell.Sign())
		}
		d.row(cells...)
	}
	var signs []string
	for _, entry := range m.Legend() {
		signs = append(signs, entry.Sign+" "+entry.Meaning)
	}
	d.block("%s", strings.Join(append([]string{strings.Join(signs, ", ") + "."}, m.Remarks()...), " "))
}

func (d *document) time(t Time) {
	if len(t.Stages)+len(t.Slowest) == 0 {
		return
	}
	d.block("#### Where the time went")
	if t.Clock > 0 {
		d.block("%s on the clock.", duration(t.Clock))
	}
	d.chart("Stage", "Summed over the jobs", t.Stages, duration)
	d.chart("Slowest", "Time", t.Slowest, duration)
}

func (d *document) batch(b *Batch) {
	d.block("### %s %s", levelSigns[b.Level], b.Headline)
	if b.Grading != nil {
		d.block("%s", b.Grading.Sentence())
	}
	d.notes(List[Note]{Items: b.Caveats})
	d.chart("Tier", "Instances", b.Tiers, number)
	d.chart("Stage", "Candidates", b.Funnel, number)
	d.time(b.Time)
	if failed := b.Failed(); len(failed) > 0 {
		d.block("#### Failed instances")
		d.table("Instance", "Why")
		for _, i := range failed {
			d.row(code(i.ID), code(i.Error))
		}
	}
	d.instances(b)
	d.more(b.SectionsLeftOut, "Sections")
	for _, i := range b.Instances {
		if i.Run != nil {
			d.folded(levelSigns[i.Level]+" ", i.ID, func(d *document) { d.run(i.Run) })
		}
	}
}

func (d *document) instances(b *Batch) {
	d.block("#### Instances")
	headings := []string{"Instance", "Tier", "Winner", "Margin", "Candidates", "Time"}
	if b.Grading != nil {
		headings = append(headings, "Grade")
	}
	d.table(headings...)
	for _, i := range b.Instances {
		tier, winner, margin := string(i.Tier), "", ""
		if i.Error != "" {
			tier = "**failed**"
		}
		if i.Winner != nil {
			winner, margin = code(*i.Winner), number(i.Margin)
		}
		cells := []string{code(i.ID), tier, winner, margin, strconv.Itoa(i.Funnel.Candidates), duration(i.Duration)}
		if i.Grade != nil {
			cells = append(cells, i.Grade.Outcome())
		}
		d.row(cells...)
	}
}
