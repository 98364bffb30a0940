package navigate

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const (
	// recentCommits bounds the cost of churn and co-change, however long the history is.
	recentCommits = 500
	// sweepingCommit is the number of files past which a commit, such as a reformatting, says nothing about any of them.
	sweepingCommit = 50
)

// A recentLog is the files that each recent commit changed. Without history it is empty, and its note says why.
type recentLog struct {
	commits  [][]string
	touching map[string][]int // a path's commits
	reverted map[string]bool
	note     string
}

// askWithLog is askImpact for a question that needs history too. Git works while the references are bound.
func askWithLog[R interface{ receipt() *Receipt }](ctx context.Context, r *Repo, question func(*view, *impact.Analysis, *recentLog) (R, error)) (R, error) {
	return ask(ctx, r, func(v *view) (R, error) {
		log := v.startLog()
		a, err := impact.Of(ctx, v.Graph)
		if recent := log(); err == nil {
			return question(v, a, recent)
		}
		var none R
		return none, err
	})
}

// startLog reads the log in the background. The caller must wait for it, by calling the result.
func (v *view) startLog() func() *recentLog {
	type key struct{}
	wait := sync.OnceValue(func() *recentLog {
		log, err := graph.Keep(v.Graph, key{}, v.readLog)
		if err != nil {
			return &recentLog{note: "churn and co-change are unknown: " + err.Error()}
		}
		return log
	})
	go wait()
	return wait
}

func (v *view) readLog() (*recentLog, error) {
	log := &recentLog{touching: map[string][]int{}, reverted: map[string]bool{}}
	if v.State.Head == "" {
		log.note = "there is no git history, so churn and co-change are unknown"
		return log, nil
	}
	// Each commit is an empty field, its parents, its subject and its paths.
	out, err := v.git(
		"log", "-z", "--no-merges", "--name-only", "--no-renames", "--relative", "--root", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-color",
		"--format=%x00>%P%x00>%s", "--max-count="+strconv.Itoa(recentCommits), v.State.Head, "--",
	)
	if err != nil {
		return nil, err
	}
	hasRoot := false
	for record := range strings.SplitSeq(strings.Trim(string(out), "\x00"), "\x00\x00") {
		if fields := strings.Split(record, "\x00"); len(fields) > 2 {
			fields[2] = strings.TrimPrefix(fields[2], "\n")
			hasRoot = hasRoot || fields[0] == ">"
			log.add(fields[1], fields[2:])
		}
	}
	if hasRoot {
		var shallow bool
		if shallow, err = v.isShallow(); shallow {
			log.note = "this is a shallow clone, so churn and co-change come from the few commits that it has"
		}
	}
	return log, err
}

func (l *recentLog) add(subject string, paths []string) {
	if len(paths) > sweepingCommit {
		return
	}
	isRevert := undoes(subject)
	for _, name := range paths {
		l.touching[name], l.reverted[name] = append(l.touching[name], len(l.commits)), l.reverted[name] || isRevert
	}
	l.commits = append(l.commits, paths)
}

func (l *recentLog) noteIn(a *Answer) {
	if l.note != "" {
		a.note("%s", l.note)
	}
}

type coChange struct {
	shared    int
	frequency float64 // the shared commits, over those of the file that has fewer
}

// together finds the files that changed with one at least twice, and in a tenth of the commits.
func (l *recentLog) together(name string) map[string]coChange {
	shared := map[string]int{}
	for _, commit := range l.touching[name] {
		for _, other := range l.commits[commit] {
			shared[other]++
		}
	}
	together := map[string]coChange{}
	for other, count := range shared {
		if frequency := float64(count) / float64(min(len(l.touching[name]), len(l.touching[other]))); other != name && count >= 2 && frequency >= 0.1 {
			together[other] = coChange{count, frequency}
		}
	}
	return together
}

var undoingWords = lazy.Regexp(`(?i)\b(?:revert(?:s|ed|ing)?|roll(?:s|ed|ing)?[ -]?back|undo(?:es|ing|ne)?|` +
	`back(?:s|ed|ing)?[ -]?out|remov(?:e[sd]?|ing) (?:the )?(?:broken|buggy|faulty))\b`)

// undoes reports whether a commit's subject says that it takes something back.
func undoes(subject string) bool { return undoingWords().MatchString(subject) }
