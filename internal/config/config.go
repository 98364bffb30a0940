// Package config reads a repository's settings: winnow.toml, and agentless-mcp's .agentless-mcp.json beneath it.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/textio"
)

const maxBytes = 64 << 10

// Config is the merged settings. Every key is optional.
type Config struct {
	TestCmd string `json:"test_cmd" toml:"test_cmd"`
}

// Load reads the files in the repository's root. A file that cannot be used is skipped, with a warning.
func Load(root string) (config Config, warnings []string) {
	for _, source := range []struct {
		name   string
		decode func([]byte, any) error
	}{{".agentless-mcp.json", json.Unmarshal}, {"winnow.toml", toml.Unmarshal}} {
		data, err := read(root, source.name)
		merged := config
		if err == nil {
			err = source.decode(data, &merged)
		}
		if err == nil {
			config = merged
		} else if !errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("%s was ignored: %v", source.name, err))
		}
	}
	return config, warnings
}

// read does not follow a symlink out of the repository.
func read(root, name string) ([]byte, error) {
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(textio.NewReader(file), maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", maxBytes>>10)
	}
	return data, err
}
