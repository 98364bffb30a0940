// Package envs reads the file that says how to run each instance's tests.
package envs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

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
	data, err := os.ReadFile(path)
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
	for _, e := range []Env{f.Default, f.Repo[repo].Env, f.Repo[repo].Version[version], f.Instance[instance]} {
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
