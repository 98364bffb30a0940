package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// check tests a decoded value, given by pointer. It may drop a list's bad entries and keep the rest.
func check(key string, value any) (usable bool, err error) {
	switch key {
	case "map_budget":
		err = between(*value.(*int), 200, 64000)
	case "max_files":
		err = between(*value.(*int), 1, 200)
	case "complexity_threshold":
		err = between(*value.(*int), 1, 100)
	case "granularity":
		err = oneOf(*value.(*string), "function", "file", "body")
	case "stoplist":
		err = atMost(len(*value.(*[]string)), 200)
	case "erosion_gate":
		modes := *value.(*map[string]string)
		for _, name := range slices.Sorted(maps.Keys(modes)) {
			if bad := oneOf(modes[name], "off", "advisory", "block"); bad != nil {
				delete(modes, name)
				err = fmt.Errorf("%s: %w; ignored", name, bad)
			}
		}
		return true, err
	case "boundary_globs":
		if err = atMost(len(*value.(*[]string)), 64); err == nil {
			return true, dropBadGlobs(value.(*[]string))
		}
	case "entry_points":
		return true, dropBadGlobs(value.(*[]string))
	case "silence":
		for i := range *value.(*[]Silence) {
			err = errors.Join(err, dropBadGlobs(&(*value.(*[]Silence))[i].Paths))
		}
		return true, err
	case "layers":
		for i := range *value.(*[]Layer) {
			err = errors.Join(err, dropBadGlobs(&(*value.(*[]Layer))[i].Paths))
		}
		return true, err
	case "safe_edit":
		settings := value.(*SafeEdit)
		if err = between(settings.Percentile, 0, 100); settings.Sensitivity != "" {
			err = errors.Join(err, oneOf(settings.Sensitivity, "strict", "balanced", "lenient"))
		}
	}
	if err != nil {
		return false, fmt.Errorf("%w; ignored", err)
	}
	return true, nil
}

func between(value, low, high int) error {
	if value < low || value > high {
		return fmt.Errorf("%d is not from %d to %d", value, low, high)
	}
	return nil
}

func atMost(entries, limit int) error {
	if entries > limit {
		return fmt.Errorf("%d entries are more than the limit of %d", entries, limit)
	}
	return nil
}

func oneOf(value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
	}
	return nil
}

func dropBadGlobs(globs *[]string) error {
	var dropped []string
	*globs = slices.DeleteFunc(*globs, func(glob string) bool {
		bad := !fs.ValidPath(glob) || glob == "." || len(glob) > 256 || strings.ContainsFunc(glob, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
		if bad {
			dropped = append(dropped, glob)
		}
		return bad
	})
	if len(dropped) > 0 {
		return fmt.Errorf("dropped %q: a glob is a relative path with forward slashes, such as src/**", dropped)
	}
	return nil
}

// Matches reports whether any glob covers a path. Only * and ** are special, so app/[id]/*.ts means what it says.
func Matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		var pattern strings.Builder
		for _, r := range glob {
			if strings.ContainsRune("?[]{}", r) {
				pattern.WriteByte('\\')
			}
			pattern.WriteRune(r)
		}
		return doublestar.MatchUnvalidated(pattern.String(), path)
	})
}
