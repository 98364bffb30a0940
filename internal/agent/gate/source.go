package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

// Source is a [checks.source] table. Which keys apply depends on Type.
type Source struct {
	Type       string         `toml:"type"`
	Command    string         `toml:"command"`
	HookStage  string         `toml:"hook_stage"`
	ConfigPath string         `toml:"config_path"`
	Base       string         `toml:"base"`
	ExtraArgs  string         `toml:"extra_args"` // shell source
	JUnitXML   bool           `toml:"junit_xml"`  // without effect: each test's result is always read
	Subcommand string         `toml:"subcommand"`
	Package    string         `toml:"package"`
	Name       string         `toml:"name"`
	Args       []string       `toml:"args"`
	Settings   map[string]any `toml:"settings"`
	Only       []string       `toml:"only"`
	Preset     string         `toml:"preset"`
	FailOn     []string       `toml:"fail_on"`
}

type sourceKind struct {
	keys        string // the first is required if it ends in "!"
	subcommands []string
	program     string
	run         func(*job, context.Context) (Result, error)
}

func sourceKinds() map[string]sourceKind {
	return map[string]sourceKind{
		"shell":      {keys: "command!", run: (*job).shell},
		"pre_commit": {keys: "hook_stage config_path", program: "pre-commit", run: (*job).preCommit},
		"fallow":     {keys: "base config_path", program: "fallow", run: (*job).fallow},
		"pytest":     {keys: "extra_args config_path junit_xml", program: "pytest", run: (*job).pytest},
		"ruff":       {keys: "extra_args", program: "ruff", run: (*job).ruff},
		"cargo":      {keys: "subcommand! package extra_args", subcommands: []string{"check", "clippy", "test", "build"}, program: "cargo", run: (*job).cargo},
		"go":         {keys: "subcommand! package extra_args", subcommands: []string{"vet", "test", "build"}, program: "go", run: (*job).golang},
		"plugin":     {keys: "name! args settings", run: (*job).plugin},
		"lint":       {keys: "only fail_on preset", run: (*job).lint},
	}
}

func (s Source) validate() error {
	kinds := sourceKinds()
	if err := oneOf("source.type", s.Type, slices.Sorted(maps.Keys(kinds))...); err != nil {
		return err
	}
	kind := kinds[s.Type]
	for field, value := range reflect.ValueOf(s).Fields() {
		switch key := field.Tag.Get("toml"); {
		case hasWord(kind.keys, key+"!"):
			if strings.TrimSpace(value.String()) == "" {
				return fmt.Errorf("a %s source needs %s", s.Type, key)
			}
		case !value.IsZero() && !hasWord("type "+kind.keys, key):
			return fmt.Errorf("a %s source has no key %s", s.Type, key)
		}
	}
	switch {
	case kind.subcommands != nil:
		return oneOf("subcommand", s.Subcommand, kind.subcommands...)
	case s.Type == "plugin" && !validPluginName(s.Name):
		return errors.New(pluginNameRule)
	case s.Type == "lint":
		_, _, err := s.lintSettings()
		return err
	}
	return nil
}

func (s Source) label() string {
	if s.Type == "plugin" {
		return "plugin:" + s.Name
	}
	return s.Type
}

// Programs lists the programs that the source starts by name.
func (s Source) Programs() (programs []string) {
	if s.Type == "plugin" {
		return []string{pluginPrefix + s.Name}
	}
	calls, _ := shell.Calls(cmp.Or(s.Command, sourceKinds()[s.Type].program)) // sh reports what does not parse
	for _, call := range calls {
		program := call.Args[0]
		if len(call.Via) > 0 {
			program, _, _ = strings.Cut(call.Via[0], " ")
		}
		if !expands(program) && call.Dir == "" && call.Env["PATH"] == "" {
			programs = appendNew(programs, program)
		}
	}
	return programs
}

// script quotes a command. Each pair is a flag and its value, and is left out if the value is empty.
func script(words string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			words += " " + shell.Join(pair)
		}
	}
	return words
}
