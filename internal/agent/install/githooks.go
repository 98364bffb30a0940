package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

const (
	blockStart = "# >>> " + marker + " for "
	blockEnd   = "# <<< " + marker + "\n"
	shebang    = "#!/bin/sh\n"
)

func gitHookNames() []string { return []string{"pre-commit", "pre-push"} }

// hooksPath returns core.hooksPath, and whether it is the user's or the system's rather than the repository's.
func hooksPath(ctx context.Context, root string) (dir string, shared bool) {
	get := []string{"--includes", "--show-origin", "--type=path", "-z", "--get-all", "core.hooksPath"}
	out, _ := git.Run(ctx, root, append([]string{"config"}, get...)...)
	for pair := range slices.Chunk(strings.Split(string(out), "\x00"), 2) {
		if len(pair) == 2 && strings.HasPrefix(pair[0], "file:") { // the command line's is the git package's own
			if dir = pair[1]; !filepath.IsAbs(dir) {
				dir = filepath.Join(root, dir)
			}
		}
	}
	// --show-scope would say this, but needs git 2.26.
	return dir, dir != "" && !slices.ContainsFunc([]string{"--local", "--worktree"}, func(level string) bool {
		_, err := git.Run(ctx, root, append([]string{"config", level}, get...)...)
		return err == nil
	})
}

// hooksDir returns where the repository's hooks are kept. Husky's are sourced, and need no shebang or mode.
func (p *project) hooksDir(ctx context.Context) (dir string, husky bool) {
	if dir, _ = hooksPath(ctx, p.Root); dir == "" {
		dir = filepath.Join(p.repo.CommonDir, "hooks")
	}
	if strings.HasSuffix(dir, "/.husky/_") { // generated, and overwritten by each npm install
		return filepath.Dir(dir), true
	}
	return dir, false
}

func (p *project) gitHookParts(ctx context.Context, agent string) (parts []part) {
	dir, husky := p.hooksDir(ctx)
	for _, name := range gitHookNames() {
		file := filepath.Join(dir, name)
		add := func(text string) (string, error) {
			script, err := splitHook(text)
			if err == nil && script.block == "" {
				err = p.mayJoin(file, script, husky)
			}
			if err != nil {
				return text, fmt.Errorf("%w; have it run `%s gate --git-hook %s` yourself", err, p.Command, name)
			}
			if text == "" {
				script.head = shebang
			} else if script.head != "" && !strings.HasSuffix(script.head, "\n") {
				script.head += "\n"
			}
			owners := slices.Compact(slices.Sorted(slices.Values(append(script.owners, agent))))
			return script.head + ownersLine(owners) + hookBody(p.Command, name) + blockEnd + script.rest, nil
		}
		parts = append(parts, part{path: file, executable: !husky, add: add, remove: func(text string) (string, error) { return leaveHook(text, agent) }})
	}
	return parts
}

// mayJoin says why the block cannot be put into a hook that does not have it.
func (p *project) mayJoin(file string, script hookScript, husky bool) error {
	info, err := os.Lstat(file)
	inside := func(dir string) bool { return strings.HasPrefix(file, dir+"/") }
	switch {
	case !p.Force && !inside(p.Root) && !inside(p.repo.CommonDir):
		return errors.New("core.hooksPath is outside the repository, so other repositories may share it (--force writes there)")
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return errors.New("it is a link, perhaps to a script that other hooks share")
	case !husky && !isExecutable(file) && script.rest != "":
		return errors.New("it is not executable, and winnow will not switch it on")
	case script.head != "" && !slices.ContainsFunc(strings.Fields(script.head[2:]), func(word string) bool { return shell.IsShell(path.Base(word)) }):
		return errors.New("it is not a shell script")
	}
	return nil
}

func ownersLine(owners []string) string { return blockStart + strings.Join(owners, " ") + "\n" }

// hookBody lets a commit through, with a message, where winnow is not installed: hooks may be shared with a team.
func hookBody(command, name string) string {
	calls, _ := shell.Calls(command) // ownCommand has checked it
	run := command + " gate --git-hook " + name + " || exit"
	if name == "pre-push" {
		run = "winnow_refs=$(cat)\n\t" + `printf '%s\n' "$winnow_refs" | ` + run +
			"\n\t# The rest of the hook may want the refs too.\n\t" + `[ -z "$winnow_refs" ] || exec <<WINNOW_REFS` + "\n$winnow_refs\nWINNOW_REFS"
	}
	program := calls[0].Args[0]
	if !strings.ContainsAny(program, "$~") {
		program = shell.Quote(program)
	}
	return fmt.Sprintf("if command -v %s >/dev/null 2>&1; then\n\t%s\nelse\n\techo 'winnow gate: degraded: winnow was not found, so nothing was checked' >&2\nfi\n", program, run)
}

// A hookScript is a git hook taken apart.
type hookScript struct {
	head   string // the shebang line
	block  string // winnow's lines
	rest   string
	owners []string // the agents for which the block is there
	first  bool     // nothing runs before the block
}

func splitHook(text string) (s hookScript, err error) {
	if s.rest = text; strings.HasPrefix(text, "#!") {
		s.head = strings.SplitAfterN(text, "\n", 2)[0]
		s.rest = text[len(s.head):]
	}
	before, after, found := strings.Cut(s.rest, blockStart)
	if !found {
		return s, nil
	}
	inside, after, closed := strings.Cut(after, strings.TrimSpace(blockEnd))
	if !closed {
		return s, errors.New("its " + marker + " block has lost its last line")
	}
	owners, _, _ := strings.Cut(inside, "\n")
	s.block, s.rest, s.owners = blockStart+inside+blockEnd, before+strings.TrimPrefix(after, "\n"), strings.Fields(owners)
	s.first = strings.TrimSpace(before) == ""
	return s, nil
}

// leaveHook removes the block once no agent needs it.
func leaveHook(text, agent string) (string, error) {
	script, err := splitHook(text)
	if err != nil || !slices.Contains(script.owners, agent) {
		return text, err
	}
	if others := slices.DeleteFunc(slices.Clone(script.owners), func(owner string) bool { return owner == agent }); len(others) > 0 {
		return strings.Replace(text, ownersLine(script.owners), ownersLine(others), 1), nil
	}
	if script.head == shebang && script.rest == "" {
		return "", nil
	}
	return script.head + script.rest, nil
}
