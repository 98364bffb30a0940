package gate

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// maxNesting bounds aliases and evals that lead to one another.
const maxNesting = 8

// FromPayload returns the commits and pushes in the shell line that an agent is about to run.
// It starts no process, unless the line has a git command that can only be an alias.
func FromPayload(ctx context.Context, p agents.Payload, agent string) ([]Event, error) {
	if !p.IsShell() || cmp.Or(p.Event, agents.PreToolUse) != agents.PreToolUse {
		return nil, nil
	}
	line, err := p.Command()
	if err != nil {
		return nil, err
	}
	cwd, err := filepath.Abs(p.Cwd)
	if info, statErr := os.Stat(cwd); statErr != nil || !info.IsDir() {
		cwd, err = os.Getwd()
	}
	if err != nil {
		return nil, err
	}
	var input struct{ Workdir string }
	if p.Tool != "Bash" && p.DecodeInput(&input) == nil {
		cwd = within(cwd, input.Workdir)
	}
	r := lineReader{alias: func(dir, name string) string {
		out, _ := git.Run(ctx, dir, "config", "--get", "alias."+name) // failure means that there is none
		return strings.TrimSpace(string(out))
	}}
	r.script(line, cwd, nil, 0)
	if slices.ContainsFunc(r.events, func(e Event) bool { return e.trigger == Commit }) {
		return r.events, nil
	}
	if agent = cmp.Or(os.Getenv("KLASP_AGENT_ID"), agent); agent == "" {
		agent = "claude_code"
		if p.TurnID != "" {
			agent = "codex"
		}
	}
	matched, err := matchesCustomTrigger(existing(cwd), agent, append(r.commands, strings.TrimSpace(line)))
	if matched {
		r.events = append(r.events, Event{trigger: Commit, dir: existing(cwd), staging: r.staged})
	}
	if len(r.events) > 0 {
		err = nil // a broken file must not stop the other files' checks, and Run will report it
	}
	return r.events, err
}

// matchesCustomTrigger consults the files from dir up to the root of its work tree.
func matchesCustomTrigger(dir, agent string, commands []string) (bool, error) {
	mayHaveOne := func(text []byte) bool {
		return bytes.Count(text, []byte("trigger")) > bytes.Count(text, []byte("triggers"))
	}
	for root := git.RootOf(dir); root != ""; dir = filepath.Dir(dir) {
		config, err := load(dir, mayHaveOne)
		if err != nil {
			return false, err
		}
		if config != nil && slices.ContainsFunc(config.Triggers, func(t customTrigger) bool {
			return slices.ContainsFunc(commands, func(command string) bool { return t.matches(command, agent) })
		}) {
			return true, nil
		}
		if dir == root {
			break
		}
	}
	return false, nil
}

// A lineReader follows a shell line from left to right.
type lineReader struct {
	alias    func(dir, name string) string
	events   []Event
	staged   []staging
	commands []string // every simple command
	doubt    string   // the change of folder, before the command at hand, that only the running shell can follow
}

func (r *lineReader) script(text, cwd string, env map[string]string, depth int) {
	if depth > maxNesting {
		return
	}
	calls, err := shell.Trace(text, cwd, surroundings(env))
	if err != nil {
		calls = roughCalls(text)
	}
	inherited := r.doubt
	for _, call := range calls {
		r.doubt = cmp.Or(call.Lost, inherited)
		r.commands = append(r.commands, strings.Join(call.Args, " "))
		dir, args := within(cwd, call.Dir), call.Args
		switch program := call.Program(); {
		case isGit(args[0]):
			r.git(args[1:], dir, call.Env, depth)
		case program == "eval":
			r.script(strings.Join(args[1:], " "), dir, call.Env, depth+1)
		case program == "xargs" || program == "find":
			if i := slices.IndexFunc(args, isGit); i > 0 {
				r.git(append(slices.Clone(args[i+1:]), "$@"), dir, call.Env, depth)
			}
		}
	}
}

// surroundings knows env, the hook's own variables, which are the agent's, and the usual ways to ask for a folder.
func surroundings(env map[string]string) shell.Outside {
	return func(expansion, dir string) (string, bool) {
		dir = within("/", dir)
		switch name := strings.Trim(expansion, "$()` "); {
		case name == "PWD" || name == "pwd":
			return dir, true
		case strings.HasPrefix(name, "git rev-parse --show-toplevel"):
			root := git.RootOf(existing(dir))
			return root, root != ""
		case name == "OLDPWD" || expansion != "$"+name:
			return "", false
		case env[name] != "":
			return env[name], true
		default:
			return os.LookupEnv(name)
		}
	}
}

// roughCalls splits a line that is not valid bash. Another shell may run it, and bash runs what comes before the error.
func roughCalls(text string) (calls []shell.Call) {
	for command := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|(){}\n", r) }) {
		words := strings.Fields(command)
		if i := slices.IndexFunc(words, isGit); i >= 0 {
			calls = append(calls, shell.Call{Args: words[i:]})
		}
	}
	return calls
}

func expands(word string) bool { return strings.ContainsAny(word, "$`{") }

// isGit also accepts such words as $GIT and $(which git).
func isGit(word string) bool {
	return path.Base(word) == "git" || expands(word) && strings.HasSuffix(strings.ToLower(strings.TrimRight(word, "\"`)}")), "git")
}

func (r *lineReader) git(args []string, dir string, env map[string]string, depth int) {
	gitDir, workTree, aliases := env["GIT_DIR"], env["GIT_WORK_TREE"], map[string]string{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; !joined && len(args) > 0 && hasWord("-C -c --git-dir --work-tree --namespace --config-env --attr-source", option) {
			value, args = args[0], args[1:]
		}
		switch option {
		case "-h", "--help", "-v", "--version":
			return
		case "-C":
			dir = r.enter(dir, value)
		case "--git-dir":
			gitDir = value
		case "--work-tree":
			workTree = value
		case "-c":
			key, text, _ := strings.Cut(value, "=")
			aliases[key] = text
		}
	}
	if len(args) == 0 || depth > maxNesting {
		return
	}
	if workTree == "" && path.Base(gitDir) == ".git" {
		workTree = path.Dir(path.Clean(gitDir))
	}
	dir = r.enter(dir, workTree)
	switch verb, args := args[0], args[1:]; verb {
	case "commit":
		r.commit(args, existing(dir))
	case "push":
		r.push(args, existing(dir))
	case "add", "stage", "rm", "mv":
		r.stage(verb, args, existing(dir))
	default:
		if hasWord(builtins, verb) || expands(verb) {
			return
		}
		text := aliases["alias."+verb]
		if text == "" {
			text = r.alias(existing(dir), verb)
		}
		if script, isShell := strings.CutPrefix(text, "!"); isShell {
			r.script(script+" "+shell.Join(args), cmp.Or(git.RootOf(dir), dir), env, depth+1)
		} else if text != "" {
			r.script("git "+text+" "+shell.Join(args), dir, env, depth+1)
		}
	}
}

func (r *lineReader) enter(dir, to string) string {
	if expands(to) {
		r.doubt = to
		return dir
	}
	if filepath.IsAbs(to) {
		r.doubt = ""
	}
	return within(dir, to)
}

// builtins are git's commoner commands. No alias can replace one, so nobody need ask.
const builtins = "am apply archive bisect blame branch bundle cat-file check-attr check-ignore checkout cherry cherry-pick clean clone " +
	"config count-objects describe diff diff-files diff-index diff-tree difftool fetch for-each-ref format-patch fsck gc grep hash-object " +
	"help init lfs log ls-files ls-remote ls-tree merge merge-base merge-tree mergetool name-rev notes pull range-diff rebase reflog remote " +
	"reset restore rev-list rev-parse revert shortlog show show-branch show-ref sparse-checkout stash status submodule switch symbolic-ref " +
	"tag update-index update-ref version whatchanged worktree"

func (r *lineReader) commit(args []string, dir string) {
	o := parseOptions(args, "-m -F -C -c -t --message --file --reuse-message --reedit-message --fixup --squash "+
		"--author --date --template --cleanup --trailer --pathspec-from-file", "-S -u")
	if o.has("-h --help --dry-run") {
		return
	}
	event := Event{trigger: Commit, dir: dir, doubt: r.doubt}
	tracked := staging{dir: dir, paths: o.pathspecs(), which: []string{"--modified"}}
	if len(o.operands) > 0 || o.has("-a --all -p --patch --interactive --pathspec-from-file") {
		event.only = len(o.operands) > 0 && !o.has("-i --include") && len(r.staged) == 0
		r.staged = append(r.staged, tracked)
	}
	event.staging = slices.Clone(r.staged)
	r.events = append(r.events, event)
}

func (r *lineReader) push(args []string, dir string) {
	o := parseOptions(args, "-o --push-option --repo --receive-pack --exec", "")
	if o.has("-h --help -n --dry-run -d --delete") {
		return
	}
	event := Event{trigger: Push, dir: dir, doubt: r.doubt}
	for _, earlier := range r.events {
		if earlier.trigger == Commit {
			event.follows, event.staging = true, earlier.staging
		}
	}
	if len(o.operands) < 2 {
		r.events = append(r.events, event)
		return
	}
	for _, refspec := range o.operands[1:] {
		if event.tip, _, _ = strings.Cut(strings.TrimPrefix(refspec, "+"), ":"); event.tip != "" || refspec == ":" {
			r.events = append(r.events, event)
		}
	}
}

func (r *lineReader) stage(verb string, args []string, dir string) {
	o := parseOptions(args, "--chmod --pathspec-from-file", "")
	s := staging{dir: dir, paths: o.pathspecs(), which: []string{"--modified", "--others", "--exclude-standard"}}
	switch {
	case o.has("-n --dry-run"):
		return
	case verb == "rm" || verb == "mv":
		s.which = []string{"--cached"}
	case o.has("-u --update"):
		s.which = s.which[:1]
	case o.has("-f --force") && s.paths[0] != wholeTree:
		s.which = s.which[:2]
	}
	r.staged = append(r.staged, s)
}
