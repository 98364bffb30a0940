package sandbox

import (
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
)

//go:embed sitecustomize.py
var siteCustomize []byte

// redirect makes a command's paths into the checkout lead into a worktree.
// Without it, tests would pass or fail on the user's code instead of the tree's.
type redirect struct {
	checkout, tree string
	stay           []string       // ignored paths that the tree lacks, such as a virtual environment
	hook           string         // the folder of sitecustomize.py
	mention        *regexp.Regexp // finds the checkout's path in a script
}

// pathVariables are redirected, as is every variable whose name ends in PATH.
var pathVariables = []string{"PERL5LIB", "PERLLIB", "RUBYLIB", "VIRTUAL_ENV", "BUNDLE_GEMFILE", "GOWORK"}

func (p *Pool) newRedirect(l *lane) (*redirect, error) {
	r := &redirect{checkout: p.base.repo().Root, tree: l.root, stay: p.extras.leftBehind(), hook: filepath.Join(l.dir, "python")}
	spellings := regexp.QuoteMeta(r.checkout)
	if given, err := filepath.Abs(p.options.Repo); err == nil && cachedir.Resolve(given) == r.checkout {
		spellings += "|" + regexp.QuoteMeta(given)
	}
	// A path that is not UTF-8 does not compile, and is left to the other two means.
	r.mention, _ = regexp.Compile(`(^|[\s'"=:;,(]|\s-[A-Z])((?:` + spellings + `)[^\s'"=:;,()&|<>` + "`]*)")

	if err := os.Mkdir(r.hook, 0o700); err != nil {
		return nil, err
	}
	paths := strings.Join(append([]string{r.checkout, r.tree, p.store.dir}, r.stay...), "\x00")
	if err := os.WriteFile(filepath.Join(r.hook, "paths"), []byte(paths), 0o600); err != nil {
		return nil, err
	}
	return r, os.WriteFile(filepath.Join(r.hook, "sitecustomize.py"), siteCustomize, 0o600)
}

func (r *redirect) path(target string) string {
	if !filepath.IsAbs(target) {
		return target
	}
	rel, inside := within(r.checkout, target)
	if !inside {
		rel, inside = within(r.checkout, cachedir.Resolve(target))
	}
	if !inside || covers(r.stay, rel) {
		return target
	}
	if strings.HasSuffix(target, "/") {
		return filepath.Join(r.tree, rel) + "/"
	}
	return filepath.Join(r.tree, rel)
}

func (r *redirect) environment(env []string) []string {
	pythonPath := "PYTHONPATH=" + r.hook
	redirected := make([]string, 0, len(env)+1)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(name, "PATH") || slices.Contains(pathVariables, name) {
			list := strings.Split(value, ":")
			for i, target := range list {
				list[i] = r.path(target)
			}
			value = strings.Join(list, ":")
		}
		if name != "PYTHONPATH" {
			redirected = append(redirected, name+"="+value)
		} else if value != "" {
			pythonPath = "PYTHONPATH=" + r.hook + ":" + value
		}
	}
	return append(redirected, pythonPath)
}

func (r *redirect) script(script string) string {
	// A path can go into any kind of quoting only if it needs none.
	if holder := filepath.Dir(r.tree); r.mention != nil && shell.Quote(holder) == holder {
		script = r.mention.ReplaceAllStringFunc(script, func(match string) string {
			parts := r.mention.FindStringSubmatch(match)
			return parts[1] + r.path(parts[2])
		})
	}
	return shell.RewriteVariable(script, "PYTHONPATH", func(value string) string {
		if strings.Trim(value, `"'`) == "" { // an empty entry would mean the working folder
			return shell.Quote(r.hook)
		}
		return shell.Quote(r.hook) + ":" + value
	})
}
