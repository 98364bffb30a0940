package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// A setting is one entry of git's configuration.
type setting struct{ key, value string }

// settings lists the entries whose keys match pattern, the weakest first.
func (r *Repo) settings(ctx context.Context, pattern string, options ...string) (found []setting, err error) {
	out, err := r.Run(ctx, append(append([]string{"config"}, options...), "-z", "--get-regexp", pattern)...)
	if failure, ok := errors.AsType[*Error](err); ok && failure.ExitCode == 1 {
		return nil, nil
	}
	for _, record := range SplitRecords(out) {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		found = append(found, setting{key, value})
	}
	return found, err
}

// asVariables is the environment that overrides settings. Unlike -c, it can name any key.
func asVariables(settings []setting) []string {
	env := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings))}
	var older []string // git before 2.31 reads only this form, which cannot hold a key with "="
	for i, s := range settings {
		if !strings.Contains(s.key, "=") {
			older = append(older, "'"+strings.ReplaceAll(s.key+"="+s.value, "'", `'\''`)+"'")
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	if len(older) > 0 {
		env = append(env, "GIT_CONFIG_PARAMETERS="+strings.Join(older, " "))
	}
	return env
}

// asText is a setting as a configuration file has it.
func (s setting) asText() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section, name, _ := strings.Cut(s.key, ".")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		section, name = section+` "`+quote(name[:dot])+`"`, name[dot+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quote(s.value))
}

// Filters are the programs through which a repository's files pass on their way to and from a checkout.
type Filters struct {
	root     string
	settings []setting
}

// Filters reads them from every level of the configuration.
func (r *Repo) Filters(ctx context.Context) (Filters, error) {
	settings, err := r.settings(ctx, `^filter\..*\.(clean|smudge|process|required)$`)
	return Filters{r.Root, settings}, err
}

// Env makes git in a clone run the filters in their own repository, which has their keys, stores and settings.
func (f Filters) Env() []string {
	const goHome = `cd "$WINNOW_FILTER_ROOT" || exit; unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY; `
	var moved []setting
	for _, s := range f.settings {
		if s.value != "" && !strings.HasSuffix(s.key, ".required") {
			s.value = goHome + s.value
		}
		moved = append(moved, s)
	}
	return append(asVariables(moved), "WINNOW_FILTER_ROOT="+f.root, "GIT_LFS_SKIP_DOWNLOAD_ERRORS=1")
}

// Config defines the filters for commands in a clone. None is required: one that lacks its key there
// would otherwise stop even `git status`.
func (f Filters) Config() (text string) {
	for _, s := range f.settings {
		if !strings.HasSuffix(s.key, ".required") {
			text += s.asText()
		}
	}
	return text
}
