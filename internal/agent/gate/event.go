package gate

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Trigger is the kind of thing that is about to happen.
type Trigger string

// The triggers.
const (
	Commit Trigger = "commit"
	Push   Trigger = "push"
)

// An Event is one commit or push that has not happened yet.
type Event struct {
	trigger Trigger
	dir     string    // absolute, and somewhere in the work tree
	index   string    // the index that git will commit, if it has named one
	staging []staging // what the shell line will have staged by then
	only    bool      // the commit takes just the last staging, whatever is in the index
	follows bool      // the push comes after a commit in the same line
	tip     string    // the revision that is pushed; "" for HEAD
	remote  string    // the commit that the remote has, if git has said so
	doubt   string    // why dir may be the wrong folder
	trust   *Trust    // nil if every check may run
}

// A staging is a `git add` or its like.
type staging struct {
	dir   string
	paths []string // pathspecs
	which []string // the options of git ls-files that list what it takes
}

// Direct returns the event of a commit or push in the current folder, which is where git runs its hooks.
func Direct(trigger Trigger) ([]Event, error) {
	if err := oneOf("the trigger", trigger, Commit, Push); err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	event := Event{trigger: trigger, dir: existing(dir)}
	if git.RootOf(event.dir) == "" {
		return nil, fmt.Errorf("%s is not inside a git work tree", dir)
	}
	// `git commit -a` and `git commit FILE` stage into a temporary index, and name it here.
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		event.index = within(dir, index)
	}
	return []Event{event}, nil
}

// CommitIn returns the event of a commit of what is staged in a work tree.
func CommitIn(root string) []Event { return []Event{{trigger: Commit, dir: root}} }

// FromGitHook returns the event for which git has run a pre-commit or pre-push hook.
// A push that only deletes, or has nothing to send, is no event.
func FromGitHook(hook string, stdin io.Reader) ([]Event, error) {
	if err := oneOf("the git hook", hook, "pre-commit", "pre-push"); err != nil {
		return nil, err
	}
	events, err := Direct(Trigger(strings.TrimPrefix(hook, "pre-")))
	if err != nil || events[0].trigger == Commit {
		return events, err
	}
	var branches, others []Event
	lines := bufio.NewScanner(stdin)
	for lines.Scan() {
		// LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID, where the first may hold spaces, as in HEAD@{1 day ago}.
		fields := strings.Fields(lines.Text())
		if len(fields) < 4 {
			continue
		}
		push, n := events[0], len(fields)
		push.tip, push.remote = fields[n-3], fields[n-1]
		switch {
		case strings.Trim(push.tip, "0") == "":
		case strings.HasPrefix(fields[n-2], "refs/tags/"):
			others = []Event{push} // there may be thousands; one is enough to run the checks
		default:
			branches = append(branches, push)
		}
	}
	if len(branches) == 0 {
		branches = others
	}
	return branches, lines.Err()
}

// within resolves path as a shell in dir would.
func within(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if i := strings.LastIndex("/"+path+"/", "/~/"); i >= 0 {
			return filepath.Join(home, path[i+1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// existing returns dir without its links, or the nearest folder above it if it is not there yet.
func existing(dir string) string {
	for {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return resolved
		} else if dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}
