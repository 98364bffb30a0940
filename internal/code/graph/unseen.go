package graph

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/index/ignore"
)

// unseen is what is known about the paths that a scan leaves out.
type unseen struct {
	rules   memo[string, *ignore.Rules] // by folder, which is "" or ends in a slash; nil inside an ignored one
	paths   memo[string, bool]
	once    sync.Once
	skipped []index.Skip
}

// isUnseen reports whether the scan would not show a folder with this path, or a file with one of these extensions after it.
func (g *Graph) isUnseen(name string, extensions ...string) bool {
	return g.unseen.paths.get(name+"\x00"+strings.Join(extensions, ""), func() bool {
		g.unseen.once.Do(func() { g.unseen.skipped = g.Skipped() })
		folder, _ := path.Split(name)
		rules := g.ignoreRules(folder)
		return rules == nil || rules.Ignores(name, true) ||
			slices.ContainsFunc(extensions, func(extension string) bool { return rules.Ignores(name+extension, false) }) ||
			slices.ContainsFunc(g.unseen.skipped, func(skip index.Skip) bool {
				below, isAbove := strings.CutPrefix(name, skip.Path)
				extension, isNamed := strings.CutPrefix(skip.Path, name)
				return isAbove && (below == "" || below[0] == '/') || isNamed && strings.HasPrefix(extension, ".")
			})
	})
}

func (g *Graph) ignoreRules(folder string) *ignore.Rules {
	return g.unseen.rules.get(folder, func() *ignore.Rules {
		rules := ignore.New(false)
		if name := strings.TrimSuffix(folder, "/"); folder != "" {
			above, _ := path.Split(name)
			if rules = g.ignoreRules(above); rules == nil || rules.Ignores(name, true) {
				return nil
			}
		}
		return rules.With(folder, string(g.text(folder+".gitignore")))
	})
}
