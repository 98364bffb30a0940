package install

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aider has no tool hooks. It runs git's, unless it commits with --no-verify, as it does without this setting.
const (
	aiderFile    = ".aider.conf.yml"
	aiderKey     = "git-commit-verify"
	aiderSetting = aiderKey + ": true # " + marker
	aiderFormer  = ", was: "
)

func aiderPart() part { return part{path: aiderFile, add: addAiderSetting, remove: removeAiderSetting} }

func aiderSettings(text string) (map[string]any, error) {
	var settings map[string]any
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return nil, fmt.Errorf("it is not a valid YAML mapping: %w", err)
	}
	if settings == nil {
		settings = map[string]any{}
	}
	return settings, nil
}

func aiderVerifies(settings map[string]any) bool { return isTrue(fmt.Sprint(settings[aiderKey])) }

func isTrue(word string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(word))
}

// addAiderSetting edits one line, so that comments stay, and keeps what the line said before.
func addAiderSetting(text string) (string, error) {
	wanted, err := aiderSettings(text)
	if err != nil || aiderVerifies(wanted) {
		return text, err
	}
	lines := slices.Collect(strings.Lines(text))
	edited := text + aiderSetting + "\n"
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, `"'`), aiderKey) }); i >= 0 {
		lines[i] = aiderSetting + aiderFormer + strings.TrimSuffix(lines[i], "\n") + "\n"
		edited = strings.Join(lines, "")
	} else if text != "" && !strings.HasSuffix(text, "\n") {
		edited = text + "\n" + aiderSetting + "\n"
	}
	wanted[aiderKey] = true
	if got, _ := aiderSettings(edited); !reflect.DeepEqual(got, wanted) {
		return text, errors.New("its layout is not one key a line; set " + aiderKey + ": true yourself")
	}
	return edited, nil
}

func removeAiderSetting(text string) (string, error) {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if rest, ours := strings.CutPrefix(line, aiderSetting); !ours {
			kept.WriteString(line)
		} else if former, had := strings.CutPrefix(rest, aiderFormer); had {
			kept.WriteString(former)
		}
	}
	return kept.String(), nil
}
