package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// NoFetch is the environment in which a partial clone does not fetch what it lacks. Older versions
// of git know only the first variable, and still start a fetch, which it then stops.
func NoFetch() []string { return []string{"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1"} }

// Sealed returns the repository with the last ways shut in which its configuration could start a program
// during a read: the filters that git runs to compare a file with its index, and a partial clone's fetches.
// The variables in env are added to those of each of its commands.
func (r *Repo) Sealed(ctx context.Context, env ...string) (*Repo, error) {
	out, err := r.Run(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if failure, ok := errors.AsType[*Error](err); err != nil && (!ok || failure.ExitCode != 1) {
		return nil, err
	}
	sealed, keys := *r, SplitRecords(out)
	sealed.env = slices.Concat(r.env, env, NoFetch())
	for i, key := range keys {
		// An empty value is no command, and is false. Unlike -c, these variables can name any key.
		sealed.env = append(sealed.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	sealed.env = append(sealed.env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(keys)))
	return &sealed, nil
}

// Run runs git at the repository's root.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return r.RunIn(ctx, r.Root, args...)
}

// RunIn runs git in one of the repository's folders.
func (r *Repo) RunIn(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Call{Dir: dir, Args: args, Env: r.env}.Run(ctx)
}
