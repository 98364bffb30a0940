// Package envs reads the file that says how to run each instance's tests.
package envs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const maxBytes = 16 << 20

// Env is the settings for some instances. An empty field leaves the choice to a broader table.
type Env struct {
	SetupCmd  string            `toml:"setup_cmd"`
	TestCmd   string            `toml:"test_cmd"`
	GradeCmd  string            `toml:"grade_cmd"`
	ScriptCmd string            `toml:"script_cmd"`
	Python    string            `toml:"python"`
	Report    string            `toml:"report"`
	Timeout   float64           `toml:"timeout"`
	Carry     []string          `toml:"carry"`
	RepoDir   string            `toml:"repo_dir"`
	Variables map[string]string `toml:"env"`
}

// File is a whole envs file.
type File struct {
	Default Env `toml:"default"`
	Repo    map[string]struct {
		Env
		Version map[string]Env `toml:"version"`
	} `toml:"repo"`
	Instance map[string]Env `toml:"instance"`
}

// Read refuses unknown keys, since a misspelt one would silently run another command.
func Read(path string) (*File, error) {
	data, err := textio.ReadPath(path, maxBytes)
	if err != nil {
		return nil, err
	}
	var file File
	err = toml.NewDecoder(bytes.NewReader(textio.Decode(data))).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf(`%s:%d: unknown key %s; the tables are [default], [repo."OWNER/NAME"], [repo."OWNER/NAME".version."1.0"] and [instance."ID"]`,
			path, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &file, nil
}

// For merges the tables that apply to an instance; the narrowest wins, key by key.
func (f *File) For(repo, version, instance string) Env {
	merged := Env{Variables: map[string]string{}}
	for _, t := range f.tables(Subject{repo, version, instance}) {
		e := t.Env
		maps.Copy(merged.Variables, e.Variables)
		if e.Carry == nil {
			e.Carry = merged.Carry
		}
		merged = Env{
			SetupCmd: cmp.Or(e.SetupCmd, merged.SetupCmd), TestCmd: cmp.Or(e.TestCmd, merged.TestCmd),
			GradeCmd: cmp.Or(e.GradeCmd, merged.GradeCmd), ScriptCmd: cmp.Or(e.ScriptCmd, merged.ScriptCmd),
			Python: cmp.Or(e.Python, merged.Python), Report: cmp.Or(e.Report, merged.Report),
			Timeout: cmp.Or(e.Timeout, merged.Timeout), RepoDir: cmp.Or(e.RepoDir, merged.RepoDir),
			Carry: e.Carry, Variables: merged.Variables,
		}
	}
	return merged
}

// Subject is what tables are chosen by.
type Subject struct{ Repo, Version, Instance string }

type table struct {
	heading string
	Env
}

func repoHeading(repo string) string { return fmt.Sprintf("[repo.%q]", repo) }
func versionHeading(repo, version string) string {
	return fmt.Sprintf("[repo.%q.version.%q]", repo, version)
}
func instanceHeading(instance string) string { return fmt.Sprintf("[instance.%q]", instance) }

// tables are those that apply, broadest first. A repository may be named as its clone is, and in any case.
func (f *File) tables(s Subject) []table {
	found := []table{{"[default]", f.Default}}
	if repo, ok := f.repoNamed(s.Repo, strings.ReplaceAll(s.Repo, "/", "__"), path.Base(s.Repo)); ok {
		found = append(found, table{repoHeading(repo), f.Repo[repo].Env}, table{versionHeading(repo, s.Version), f.Repo[repo].Version[s.Version]})
	}
	return append(found, table{instanceHeading(s.Instance), f.Instance[s.Instance]})
}

// repoNamed finds the table for the first of the spellings that has one.
func (f *File) repoNamed(spellings ...string) (key string, found bool) {
	for _, spelling := range spellings {
		if _, exact := f.Repo[spelling]; exact {
			return spelling, true
		}
		for other := range f.Repo {
			if strings.EqualFold(strings.TrimSuffix(other, ".git"), spelling) && (!found || other < key) {
				key, found = other, true
			}
		}
		if found {
			break
		}
	}
	return key, found
}

// Unused lists the tables that apply to none of the subjects. A misspelt name would let a broader command judge.
func (f *File) Unused(subjects []Subject) []string {
	unused := map[string]bool{}
	for repo, tables := range f.Repo {
		unused[repoHeading(repo)] = true
		for version := range tables.Version {
			unused[versionHeading(repo, version)] = true
		}
	}
	for instance := range f.Instance {
		unused[instanceHeading(instance)] = true
	}
	for _, s := range subjects {
		for _, t := range f.tables(s) {
			delete(unused, t.heading)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}
