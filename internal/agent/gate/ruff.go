package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// ruff blames a change only for what it brings, since many projects have old errors, or a newer ruff than they were written for.
func (j *job) ruff(ctx context.Context) (Result, error) {
	files := slices.DeleteFunc(j.presentFiles(), func(name string) bool {
		return strings.HasPrefix(name, "../") || !hasWord(".py .pyi .ipynb", path.Ext(name))
	})
	if len(files) == 0 {
		return j.skip("no Python file has changed"), nil
	}
	list, err := j.scratchFile("arguments", "./"+strings.Join(files, "\n./"))
	if err != nil {
		return Result{}, err
	}
	end, found, err := j.ruffOn(ctx, shell.Quote("@"+list))
	if err != nil || len(found) == 0 {
		return j.byExit(end, nil), err
	}
	for _, commit := range append([]string{j.scope.from}, j.scope.merged...) {
		if commit == "" {
			continue
		}
		oldNames, err := j.scope.oldNames(ctx, commit)
		if err != nil {
			return Result{}, err
		}
		for _, name := range files {
			if !slices.ContainsFunc(found, func(f verdict.Finding) bool { return f.Path == j.relative(name) }) {
				continue
			}
			text, err := j.scope.repo.Run(ctx, "cat-file", "blob", commit+":"+cmp.Or(oldNames[j.relative(name)], j.relative(name)))
			if err != nil { // the file is new
				continue
			}
			old, err := j.scratchFile("old", string(text))
			if err != nil {
				return Result{}, err
			}
			_, had, err := j.ruffOn(ctx, "--stdin-filename "+shell.Quote("./"+name)+" <"+shell.Quote(old))
			if err != nil {
				return Result{}, err
			}
			found = without(found, had)
		}
	}
	if len(found) == 0 {
		return Result{Outcome: Pass}, nil
	}
	return j.byExit(end, found), nil
}

// oldNames maps each file that was renamed since a commit to its name there.
func (s *scope) oldNames(ctx context.Context, commit string) (map[string]string, error) {
	out, err := s.repo.Run(ctx, "diff", "--name-status", "-z", "-M", "--diff-filter=R", "--no-ext-diff", commit, cmp.Or(s.tip, "--cached"), "--")
	names := map[string]string{}
	for fields := strings.Split(string(out), "\x00"); len(fields) > 3; fields = fields[3:] {
		names[fields[2]] = fields[1]
	}
	return names, err
}

func (j *job) ruffOn(ctx context.Context, input string) (end ending, found []verdict.Finding, err error) {
	stdout := textio.Buffer{Limit: maxOutputBytes}
	c := j.command("ruff check --no-fix --force-exclude --output-format json " + j.Source.ExtraArgs + " " + input)
	c.stdout = &stdout
	end, err = c.run(ctx)
	var complaints []struct {
		Filename, Code, Message string
		Location                struct{ Row int }
	}
	_ = json.Unmarshal(stdout.Data, &complaints) // without any, the exit status decides
	for _, complaint := range complaints {
		found = append(found, j.problem(strings.TrimSpace(complaint.Code+" "+complaint.Message), complaint.Filename, complaint.Location.Row))
	}
	return end, found, err
}
