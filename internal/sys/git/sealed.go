package git

import (
	"context"
	"slices"
)

// NoFetch is the environment in which a partial clone does not fetch what it lacks. Older versions
// of git know only the first variable, and still start a fetch, which it then stops.
func NoFetch() []string { return []string{"GIT_ALLOW_PROTOCOL=none", noLazyFetch} }

const noLazyFetch = "GIT_NO_LAZY_FETCH=1"

// Sealed returns the repository with the last ways shut in which its configuration could start a program
// during a read: the filters that git runs to compare a file with its index, and a partial clone's fetches.
// The variables in env are added to those of each of its commands.
func (r *Repo) Sealed(ctx context.Context, env ...string) (*Repo, error) {
	filters, err := r.settings(ctx, `^filter\.`)
	if err != nil {
		return nil, err
	}
	for i := range filters {
		filters[i].value = "" // which is no command, and is false
	}
	sealed := *r
	sealed.env = slices.Concat(r.env, env, NoFetch(), asVariables(filters))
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
