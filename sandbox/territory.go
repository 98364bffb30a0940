package sandbox

import (
	"cmp"
	"fmt"
	"os"
	osuser "os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// territory is what lies outside a tree and concerns its commands. Its paths hold no symlinks.
type territory struct {
	user
	guarded      []string // HOME, the checkout and the environments: no write may reach them
	environments []string // folders of installed packages
	temporary    []string // /tmp and its like
	shared       []string // writes to these are real
	needs        []needs
}

func (p *Pool) findTerritory() (*territory, error) {
	commands := slices.Clone(p.options.Expect)
	if p.options.Setup != nil {
		commands = append(commands, *p.options.Setup)
	}
	t := &territory{user: user{env: map[string]string{}}}
	var mentioned []string
	for _, c := range commands {
		for _, entry := range c.Env {
			name, value, _ := strings.Cut(entry, "=")
			t.env[name] = value
		}
		mentioned = append(mentioned, absolutePath().FindAllString(c.Script, -1)...)
	}
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH"} {
		mentioned = append(mentioned, filepath.SplitList(cmp.Or(t.env[name], os.Getenv(name)))...)
	}
	t.home = cmp.Or(t.env["HOME"], os.Getenv("HOME"))
	if err := t.share(p.options.Share, p.base.signs); err != nil {
		return nil, err
	}

	repo := p.base.repo()
	t.environments = findEnvironments(mentioned, repo.Root, p.extras.ignored)
	guarded := slices.Concat([]string{t.home, repo.Root, repo.CommonDir}, t.environments)
	if account, err := osuser.Current(); err == nil {
		guarded = append(guarded, account.HomeDir) // Java and ssh go by this one
	}
	t.guarded = t.unshared(guarded)
	t.temporary = t.unshared([]string{"/tmp", "/var/tmp", "/dev/shm"})
	return t, nil
}

var absolutePath = lazy.Regexp(`/[^\s'"=:;,()&|<>` + "`]+")

// share settles what is shared: what the user asks for, and the caches of the project's languages.
func (t *territory) share(asked []string, signs map[string]bool) error {
	for _, name := range asked {
		path, err := filepath.Abs(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return fmt.Errorf("cannot share %s: %w", name, err)
		}
		t.shared = append(t.shared, path)
	}
	for _, tools := range toolchains {
		if !filepath.IsAbs(t.home) || !slices.ContainsFunc(tools.signs, func(sign string) bool { return signs[sign] }) {
			continue
		}
		n := tools.needs(t.user)
		for _, dir := range n.create {
			if filepath.IsAbs(dir) {
				_ = os.MkdirAll(dir, 0o755) // without it, each tree fills its own
			}
		}
		t.needs, t.shared = append(t.needs, n), append(t.shared, existing(slices.Concat(n.caches, n.create))...)
	}
	t.shared = outermost(t.shared)
	return nil
}

// unshared resolves paths, and drops those that are absent or shared.
func (t *territory) unshared(paths []string) []string {
	return slices.DeleteFunc(existing(paths), func(path string) bool { return path == "/" || covers(t.shared, path) })
}

func existing(paths []string) (found []string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			found = append(found, resolved)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// findEnvironments lists the folders of installed packages that paths lead into, and those that the checkout
// reaches through a link or from below.
func findEnvironments(paths []string, checkout string, ignored []string) []string {
	for _, name := range ignored {
		if info, err := os.Lstat(filepath.Join(checkout, name)); err == nil && info.Mode()&os.ModeSymlink != 0 {
			paths = append(paths, cachedir.Resolve(filepath.Join(checkout, name)))
		}
	}
	for dir := filepath.Dir(checkout); dir != "/"; dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, "node_modules"))
	}
	var found []string
	seen := map[string]bool{"/": true, "/usr": true}
	for _, path := range paths {
		for dir := filepath.Clean(path); filepath.IsAbs(dir) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if sites, _ := filepath.Glob(dir + "/lib/python*/*-packages"); sites != nil || filepath.Base(dir) == "node_modules" {
				found = append(found, dir)
			}
		}
	}
	return existing(found)
}
