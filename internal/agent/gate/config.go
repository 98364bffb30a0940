// Package gate runs a repository's checks when something is about to be committed or pushed.
package gate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// The files that may hold a gate's settings. In one folder, the first that has any wins.
const (
	OwnFile   = "winnow.toml"
	klaspFile = "klasp.toml"
)

const (
	maxConfigBytes = 1 << 20
	maxTimeoutSecs = 24 * 60 * 60
)

// Config is the gate's part of one file.
type Config struct {
	Path    string `toml:"-"`
	Version *int   `toml:"version"`
	Gate    *struct {
		Agents   []string `toml:"agents"`
		Policy   policy   `toml:"policy"`
		Parallel bool     `toml:"parallel"`
	} `toml:"gate"`
	Checks   []Check         `toml:"checks"`
	Triggers []customTrigger `toml:"trigger"`
}

// Agents lists the agents that the file declares.
func (c *Config) Agents() []string {
	if c == nil || c.Gate == nil {
		return nil
	}
	return c.Gate.Agents
}

// Check is one [[checks]] table.
type Check struct {
	Name     string `toml:"name"`
	Triggers []struct {
		On []Trigger `toml:"on"`
	} `toml:"triggers"`
	TimeoutSecs *int   `toml:"timeout_secs"`
	Dir         string `toml:"dir"` // relative to the file; without it the check runs at the repository's root
	Source      Source `toml:"source"`
}

// Folder is where the check runs.
func (c Check) Folder(config *Config, root string) string {
	if c.Dir == "" {
		return root
	}
	return within(filepath.Dir(config.Path), c.Dir)
}

func (c Check) triggers() (on []Trigger) {
	for _, t := range c.Triggers {
		on = append(on, t.On...)
	}
	return on
}

func (c Check) runsOn(trigger Trigger) bool {
	on := c.triggers()
	return len(on) == 0 || slices.Contains(on, trigger)
}

// A customTrigger makes another shell line count as a commit.
type customTrigger struct {
	Name     string   `toml:"name"`
	Pattern  string   `toml:"pattern"`
	Commands []string `toml:"commands"`
	Agents   []string `toml:"agents"`

	pattern *regexp.Regexp
}

func (t customTrigger) matches(line, agent string) bool {
	return (len(t.Agents) == 0 || slices.Contains(t.Agents, agent)) &&
		(slices.Contains(t.Commands, line) || t.pattern != nil && t.pattern.MatchString(line))
}

// Load reads the gate's settings in one folder. It returns nil if there are none.
func Load(dir string) (*Config, error) { return load(dir, func([]byte) bool { return true }) }

// load is Load, but gives up without decoding unless some file's text is of interest.
func load(dir string, ofInterest func([]byte) bool) (*Config, error) {
	names := []string{OwnFile, klaspFile}
	texts := make([][]byte, len(names))
	for i, name := range names {
		var err error
		if texts[i], err = readText(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(texts, ofInterest) {
		return nil, nil
	}
	for i, text := range texts {
		if text == nil {
			continue
		}
		config := &Config{Path: filepath.Join(dir, names[i])}
		if err := config.decode(text); err != nil {
			return nil, fmt.Errorf("%s: %w", config.Path, err)
		}
		if config.Gate != nil || len(config.Checks)+len(config.Triggers) > 0 {
			return config, nil
		}
	}
	return nil, nil
}

// readText returns nil for a file that does not exist.
func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	if info.Size() > maxConfigBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxConfigBytes>>20)
	}
	if err := index.CheckSettings(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	return textio.Decode(data), err
}

func (c *Config) decode(text []byte) error {
	shared := filepath.Base(c.Path) == OwnFile
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			if line, _ := e.Position(); !shared || hasWord("version gate checks trigger", e.Key()[0]) {
				return fmt.Errorf("line %d: unknown key %s", line, strings.Join(e.Key(), "."))
			}
		}
	} else if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(malformed.Error(), "toml: "))
	} else if err != nil {
		return err
	}
	return c.validate()
}

func (c *Config) validate() error {
	if c.Version != nil && *c.Version != 1 {
		return fmt.Errorf("version is %d, and this winnow reads version 1", *c.Version)
	}
	if c.Gate != nil {
		if err := oneOf("gate.policy", cmp.Or(c.Gate.Policy, anyFail), anyFail, allFail, majorityFail); err != nil {
			return err
		}
	}
	for i, check := range c.Checks {
		if check.Name == "" {
			return fmt.Errorf("check %d has no name", i+1)
		}
		if err := check.validate(); err != nil {
			return fmt.Errorf("check %q: %w", check.Name, err)
		}
	}
	for i, t := range c.Triggers {
		var err error
		if t.Pattern != "" {
			c.Triggers[i].pattern, err = regexp.Compile(t.Pattern)
		} else if len(t.Commands) == 0 {
			err = errors.New("it needs a pattern or commands")
		}
		if err != nil {
			return fmt.Errorf("trigger %q: %w", t.Name, err)
		}
	}
	return nil
}

func (c Check) validate() error {
	for _, trigger := range c.triggers() {
		if err := oneOf("a trigger", trigger, Commit, Push); err != nil {
			return err
		}
	}
	if c.TimeoutSecs != nil && (*c.TimeoutSecs < 1 || *c.TimeoutSecs > maxTimeoutSecs) {
		return fmt.Errorf("timeout_secs must be from 1 to %d", maxTimeoutSecs)
	}
	return c.Source.validate()
}

func oneOf[T ~string](what string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %s", what, value, allowed)
}
