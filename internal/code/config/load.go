package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const maxBytes = 64 << 10

// gateKeys belong to the commit gate, which reads them itself.
var gateKeys = []string{"version", "gate", "checks", "trigger"}

// Load reads the files in the repository's root, and follows no symlink out of it.
// A file whose path one of the checks refuses is not read.
func Load(root string, checks ...func(path string) error) (config Config, warnings []string) {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return Default(), []string{fmt.Sprintf("the settings were not read: %v", err)}
	}
	defer dir.Close()
	return LoadFS(checked{dir, checks})
}

type checked struct {
	root   *os.Root
	checks []func(path string) error
}

func (c checked) Stat(name string) (fs.FileInfo, error) { return fs.Stat(c.root.FS(), name) }

func (c checked) Open(name string) (fs.File, error) {
	for _, check := range c.checks {
		if err := check(filepath.Join(c.root.Name(), name)); err != nil {
			return nil, err
		}
	}
	return c.root.FS().Open(name)
}

// LoadFS is Load for any tree. A file or a key that cannot be used is skipped, with a warning.
func LoadFS(tree fs.FS) (config Config, warnings []string) {
	config = Default()
	for _, source := range []struct {
		name   string
		decode func([]byte, any) error
	}{{".agentless-mcp.json", json.Unmarshal}, {"winnow.toml", toml.Unmarshal}} {
		var values map[string]any
		data, err := textio.ReadFile(tree, source.name, maxBytes)
		if err == nil {
			err = source.decode(textio.Decode(data), &values)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("%s was ignored: %v", source.name, Located(err)))
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if err := config.set(key, values[key]); err != nil {
				warnings = append(warnings, fmt.Sprintf("%s: %s: %v", source.name, key, err))
			}
		}
	}
	return config, warnings
}

// IsUnreadable reports whether a warning says that all of winnow.toml was lost.
func IsUnreadable(warning string) bool { return strings.HasPrefix(warning, "winnow.toml was ignored") }

// MayHideTestCmd reports whether a warning is of something that would have given the test command.
func MayHideTestCmd(warning string) bool {
	return IsUnreadable(warning) || strings.Contains(warning, ": test_cmd: ")
}

// Located adds its line to an error in TOML.
func Located(err error) error {
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// set takes one key at a time, so that a bad one costs no other.
func (c *Config) set(key string, value any) error {
	if value == nil || slices.Contains(gateKeys, key) {
		return nil
	}
	for field, target := range reflect.ValueOf(c).Elem().Fields() {
		if field.Tag.Get("toml") != key {
			continue
		}
		decoded := reflect.New(field.Type)
		if err := convert(value, decoded.Interface()); err != nil {
			return fmt.Errorf("%w; ignored", err)
		}
		usable, err := check(key, decoded.Interface())
		if usable {
			target.Set(decoded.Elem())
		}
		return err
	}
	return errors.New("no such key; ignored")
}

func convert(value, target any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{reflect.Int: "a whole number", reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "a list"}
		if name, ok := wanted[mismatch.Type.Kind()]; ok {
			return fmt.Errorf("expected %s, not this %s", name, mismatch.Value)
		}
		return fmt.Errorf("expected a table, not this %s", mismatch.Value)
	}
	return err
}
