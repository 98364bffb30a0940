// Package git is the only code that runs git.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// Error is a git command that failed by itself, not by a signal.
type Error struct {
	Args     []string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	detail := strings.Join(strings.Fields(e.Stderr), " ")
	if detail == "" {
		detail = fmt.Sprintf("exit status %d", e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], detail)
}

// hardening stops a repository's configuration from starting other programs,
// and stops reads from refreshing its index.
var hardening = []string{
	"--no-optional-locks",
	"-c", "core.fsmonitor=false",
	"-c", "core.hooksPath=" + os.DevNull,
	"-c", "core.pager=cat",
	"-c", "diff.external=", // git diff then fails unless it is given --no-ext-diff
	"-c", "diff.relative=false", // --no-relative needs git 2.27
	"-c", "log.showSignature=false",
	"-c", "core.useReplaceRefs=false", // a sandbox has no refs/replace, and must hold the commit that was read
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
}

// Call is one git command.
type Call struct {
	Dir   string
	Args  []string
	Env   []string // added to the cleaned environment
	Stdin io.Reader
}

// Run runs git in dir and returns its standard output.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Call{Dir: dir, Args: args}.Run(ctx)
}

// signalDelay is the longest that this process may take to act on a signal.
const signalDelay = 2 * time.Second

// Run runs the command and returns its standard output.
func (c Call) Run(ctx context.Context) ([]byte, error) {
	cmd := c.command(ctx)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err == nil {
		return stdout.Bytes(), nil
	}
	exit, ended := errors.AsType[*exec.ExitError](err)
	if ended && !exit.Exited() {
		// Ctrl-C reaches git too, which may die of it before ctx has heard.
		select {
		case <-ctx.Done():
		case <-time.After(signalDelay):
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if ended && exit.Exited() {
		return stdout.Bytes(), &Error{Args: c.Args, ExitCode: exit.ExitCode(), Stderr: stderr.String()}
	}
	return nil, fmt.Errorf("cannot run git: %w", err)
}

func (c Call) command(ctx context.Context) *exec.Cmd { return c.commandWith(ctx, safeDirectories()) }

func (c Call) commandWith(ctx context.Context, options []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(hardening, options, c.Args)...)
	cmd.Dir = c.Dir
	cmd.Env = append(cleanEnvironment(), c.Env...)
	cmd.Stdin = c.Stdin
	cmd.WaitDelay = time.Second
	return cmd
}

// cleanEnvironment drops GIT_DIR and its kin, which a calling hook sets and
// which would point every command at the wrong repository.
func cleanEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(keptVariables, name)
	})
	return append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
}

var keptVariables = []string{
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES",
	"GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO", // for a partial clone's fetches
}

var safeOptions sync.Map // the variables that configure git, to what safeDirectories made of them

// safeDirectories is the options that repeat the environment's safe.directory settings. Its other settings
// stay dropped, since they could outrank those of Sealed. Git reads them for us, in all of their forms.
func safeDirectories() (options []string) {
	if os.Getenv("GIT_CONFIG_COUNT") == "" && os.Getenv("GIT_CONFIG_PARAMETERS") == "" {
		return nil
	}
	given := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "GIT_CONFIG_") })
	key := strings.Join(given, "\x00")
	if known, ok := safeOptions.Load(key); ok {
		return known.([]string)
	}
	query := Call{Dir: "/", Env: given, Args: []string{"config", "-z", "--show-scope", "--get-all", "safe.directory"}}
	out, _ := query.commandWith(context.Background(), nil).Output() // fails if there is none
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[2:] {
		if fields[0] == "command" {
			options = append(options, "-c", "safe.directory="+fields[1])
		}
	}
	safeOptions.Store(key, options)
	return options
}

// Identity is the environment for committing as name, whatever the user has configured.
func Identity(name string) []string {
	email := name + "@example.invalid"
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
}
