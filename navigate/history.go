package navigate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// HistoryRequest asks for the commits that changed a symbol.
type HistoryRequest struct {
	Target string
	Limit  int // 10, and never over 120
	Budget int // 12000 tokens for the messages
}

// History is a symbol's commits, newest first. Its lines are those in HEAD.
type History struct {
	Answer
	Target       string   `json:"target"`
	Path         string   `json:"path"`
	StartLine    int      `json:"start_line"`
	EndLine      int      `json:"end_line"`
	Commits      []Commit `json:"commits"`
	MoreCommits  bool     `json:"more_commits"`
	OutputCapped bool     `json:"output_capped"` // some messages were shortened
	Dirty        bool     `json:"dirty"`         // the file differs from HEAD
	Shallow      bool     `json:"shallow"`
}

// Commit is one commit and its message.
type Commit struct {
	SHA          string `json:"sha"`
	Author       string `json:"author"`
	Authored     string `json:"authored"`
	Subject      string `json:"subject"`
	Body         string `json:"body"`
	OmittedLines int    `json:"omitted_lines,omitempty"`
}

const mostCommits = 120

// History follows a symbol's lines back through git.
func (r *Repo) History(ctx context.Context, q HistoryRequest) (*History, error) {
	if err := errors.Join(bounded("limit", &q.Limit, 10, 1, maxLimit), bounded("budget", &q.Budget, bodyBudget, minBudget, maxBudget)); err != nil {
		return nil, err
	}
	return askWith(ctx, r.glance, func(v *view) (*History, error) {
		s, err := v.one(q.Target)
		if err != nil {
			return nil, err
		}
		h, err := v.history(s, min(q.Limit, mostCommits))
		if err != nil {
			return nil, err
		}
		costs := make([]int, len(h.Commits))
		for i, commit := range h.Commits {
			costs[i] = tokens(commit.Body)
		}
		for i := range h.Commits {
			commit := &h.Commits[i]
			commit.Body, commit.OmittedLines = shorten(commit.Body, fairShare(costs, q.Budget))
			h.OutputCapped = h.OutputCapped || commit.OmittedLines > 0
		}
		return h, nil
	})
}

// git runs a command that only reads. A partial clone may not fetch, which would run a program that its configuration names.
func (v *view) git(args ...string) ([]byte, error) {
	return git.Call{Dir: v.repo.root, Args: args, Env: git.NoFetch()}.Run(v.ctx)
}

func (v *view) isShallow() (bool, error) {
	out, err := v.git("rev-parse", "--is-shallow-repository")
	return string(out) == "true\n", err
}

// history gives ErrNotFound where git has nothing to say: no repository, or a symbol that was never committed.
func (v *view) history(s graph.Symbol, limit int) (*History, error) {
	if v.State.Head == "" {
		return nil, notFoundf("history needs a git repository with a commit, and %s has none", v.repo.root)
	}
	h := &History{Target: v.ID(s), Path: s.File.Path, Commits: []Commit{}}
	committed, err := v.committed(s)
	if err != nil {
		return nil, err
	}
	h.StartLine, h.EndLine, h.Dirty = linesOf(committed)[0], linesOf(committed)[1], committed != s
	out, err := v.git("log", "--no-patch", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-color", "--encoding=UTF-8",
		"--format=%H%x00%an%x00%aI%x00%s%x00%b%x00", "--max-count="+strconv.Itoa(limit+1), fmt.Sprintf("-L%d,%d:%s", h.StartLine, h.EndLine, h.Path), v.State.Head)
	if failure, ok := errors.AsType[*git.Error](err); ok && (strings.Contains(failure.Stderr, "promisor") || strings.Contains(failure.Stderr, "lazy fetch")) {
		return nil, notFoundf("this partial clone lacks old versions of %s, and winnow never fetches; git log -p on the file fetches them", h.Path)
	} else if err != nil {
		return nil, err
	}
	for fields := strings.Split(string(out), "\x00"); len(fields) > 5; fields = fields[5:] {
		if h.MoreCommits = len(h.Commits) == limit; !h.MoreCommits {
			h.Commits = append(h.Commits, Commit{SHA: strings.TrimSpace(fields[0]), Author: fields[1], Authored: fields[2], Subject: fields[3], Body: strings.TrimSpace(fields[4])})
		}
	}
	if h.Shallow, err = v.isShallow(); err != nil {
		return nil, err
	}
	if h.Shallow && !h.MoreCommits {
		h.note("this is a shallow clone, so older commits may be missing")
	}
	return h, nil
}

// committed finds a symbol in HEAD's version of its file, whose lines are the ones that git knows.
func (v *view) committed(s graph.Symbol) (graph.Symbol, error) {
	content, err := v.git("cat-file", "blob", v.State.Head+":./"+s.File.Path)
	if _, refused := errors.AsType[*git.Error](err); refused {
		return s, notFoundf("%s is not in HEAD, so it has no history", s.File.Path)
	} else if err != nil {
		return s, err
	}
	if !bytes.Equal(textio.Source(content), textio.Decode(content)) {
		return s, notFoundf("git cannot follow the lines of %s, which end in a bare CR", s.File.Path)
	}
	if source, err := s.File.Source(); err != nil || bytes.Equal(source, textio.Decode(content)) {
		return s, err
	}
	atHead := graph.New(v.With(&candidates.Change{Files: []candidates.File{{Path: s.File.Path, New: &candidates.Blob{Content: content, Mode: 0o644}}}}))
	if symbols := atHead.Lookup(v.ID(s)); len(symbols) == 1 && symbols[0].Facts().Qualified == s.Facts().Qualified {
		return symbols[0], nil
	}
	return s, notFoundf("%s is not in HEAD, so it has no history", v.ID(s))
}

// Text renders the result.
func (h *History) Text() string {
	p := h.newPage()
	if p.line("[%s] lines %d-%d in HEAD", h.Target, h.StartLine, h.EndLine); h.Dirty {
		p.line("the file has changes that are not committed")
	}
	for _, commit := range h.Commits {
		p.line("%.8s %.10s %s: %s", commit.SHA, commit.Authored, commit.Author, commit.Subject)
		p.block("    ", commit.Body)
		p.omitted(commit.OmittedLines, "line", "raise budget")
	}
	if h.MoreCommits {
		p.line("... older commits not shown (raise limit)")
	}
	return p.String()
}
