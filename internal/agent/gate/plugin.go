package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const (
	pluginPrefix          = "klasp-plugin-"
	pluginProtocol        = 0
	pluginTimeoutVariable = "KLASP_PLUGIN_TIMEOUT_SECS"
	pluginNameRule        = "a plugin's name has only letters, digits, '.', '-' and '_'"
)

func validPluginName(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

func pluginTimeout() time.Duration {
	seconds, err := strconv.Atoi(os.Getenv(pluginTimeoutVariable))
	if err != nil || seconds < 1 {
		seconds = 60
	}
	return time.Duration(min(seconds, maxTimeoutSecs)) * time.Second
}

// Description is a plugin's answer to --describe.
type Description struct {
	Protocol    int      `json:"protocol_version"`
	Name        string   `json:"name"`
	ConfigTypes []string `json:"config_types"`
	Supports    struct {
		Verdict bool `json:"verdict_v0"`
	} `json:"supports"`
}

// askPlugin runs a plugin and decodes its reply. The command's script holds the arguments.
func askPlugin(ctx context.Context, name string, c command, reply any) error {
	program := pluginPrefix + name
	path, err := exec.LookPath(program)
	if err != nil {
		return fmt.Errorf("%s is not on PATH", program)
	}
	stdout := textio.Buffer{Limit: maxOutputBytes}
	c.script, c.stdout = "exec "+shell.Quote(path)+" "+c.script, &stdout
	c.env = append(c.env, fmt.Sprint("KLASP_PLUGIN_PROTOCOL_VERSION=", pluginProtocol))
	end, err := c.run(ctx)
	var envelope struct {
		Protocol *int `json:"protocol_version"`
	}
	switch {
	case err != nil:
		return err
	case stdout.Over:
		return fmt.Errorf("%s wrote more than the limit of %d MiB", program, maxOutputBytes>>20)
	case !end.ok():
		return fmt.Errorf("%s: %s", program, end)
	}
	if err := cmp.Or(json.Unmarshal(stdout.Data, &envelope), json.Unmarshal(stdout.Data, reply)); err != nil {
		return fmt.Errorf("%s wrote malformed JSON: %w", program, err)
	}
	if envelope.Protocol == nil || *envelope.Protocol != pluginProtocol {
		return fmt.Errorf("%s does not speak protocol_version %d", program, pluginProtocol)
	}
	return nil
}

func describe(ctx context.Context, name string, c command) (d Description, err error) {
	c.script = "--describe"
	if err = askPlugin(ctx, name, c, &d); err == nil && !d.Supports.Verdict {
		err = fmt.Errorf("%s%s does not support verdict_v0", pluginPrefix, name)
	}
	return d, err
}

func (j *job) plugin(ctx context.Context) (Result, error) {
	name := j.Source.Name
	// A list that cannot be read disables nothing; `winnow plugins list` reports it.
	if disabled, _ := disabledPlugins(); slices.Contains(disabled, name) {
		return j.skip("the plugin is disabled"), nil
	}
	if _, err := describe(ctx, name, j.command("")); err != nil {
		return Result{}, err
	}
	files := []string{}
	for _, file := range j.presentFiles() {
		files = append(files, filepath.Join(j.dir(), file))
	}
	request, err := json.Marshal(map[string]any{
		"protocol_version": pluginProtocol, "schema_version": schemaVersion, "repo_root": j.root(), "base_ref": j.scope.base,
		"trigger": map[string]any{"kind": j.scope.trigger, "files": files},
		"config":  map[string]any{"type": name, "args": append([]string{}, j.Source.Args...), "settings": j.Source.Settings},
	})
	if err != nil {
		return Result{}, err
	}
	input, err := j.scratchFile("request.json", string(request))
	if err != nil {
		return Result{}, err
	}
	var reply struct {
		Verdict  Outcome
		Findings []wireFinding
	}
	if err := askPlugin(ctx, name, j.command("--gate <"+shell.Quote(input)), &reply); err != nil {
		return Result{}, err
	}
	result := Result{Outcome: reply.Verdict}
	for _, wire := range reply.Findings {
		f := wire.finding()
		f.Check, f.Path = cmp.Or(f.Check, j.rule()), j.relative(f.Path)
		result.Findings = append(result.Findings, f)
	}
	if reply.Verdict == Fail && len(result.Findings) == 0 {
		result = j.failure("the plugin failed the change, and gave no finding", nil)
	}
	return result, oneOf("the plugin's verdict", reply.Verdict, Pass, Warn, Fail)
}

// Describe asks a plugin about itself.
func Describe(ctx context.Context, name string) (Description, error) {
	if name = strings.TrimPrefix(name, pluginPrefix); !validPluginName(name) {
		return Description{}, errors.New(pluginNameRule)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, pluginTimeout(), errors.New("the plugin timed out"))
	defer cancel()
	dir, err := os.Getwd()
	if err != nil {
		return Description{}, err
	}
	return describe(ctx, name, command{dir: dir, env: os.Environ()})
}

// Plugin is a plugin found on PATH.
type Plugin struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Status string `json:"status"` // enabled, disabled, or what is wrong with it
}

// Plugins lists the plugins on PATH. It does not start a disabled one.
func Plugins(ctx context.Context) ([]Plugin, error) {
	disabled, err := disabledPlugins()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH often names folders that are not there
		for _, entry := range entries {
			if name, ok := strings.CutPrefix(entry.Name(), pluginPrefix); ok {
				names = append(names, name)
			}
		}
	}
	plugins := []Plugin{}
	for _, name := range sortedSet(names) {
		path, err := exec.LookPath(pluginPrefix + name)
		if err != nil {
			continue
		}
		plugin := Plugin{Name: name, Path: path, Status: "enabled"}
		if slices.Contains(disabled, name) {
			plugin.Status = "disabled"
		} else if _, err := Describe(ctx, name); err != nil {
			plugin.Status = err.Error()
		}
		plugins = append(plugins, plugin)
	}
	return plugins, nil
}

type disabledList struct {
	Disabled []string `toml:"disabled"`
}

func disabledFile() string {
	return cmp.Or(os.Getenv("KLASP_DISABLED_PLUGINS_FILE"), within("", "~/.config/klasp/disabled-plugins.toml"))
}

func disabledPlugins() ([]string, error) {
	var list disabledList
	text, err := readText(disabledFile())
	if err = cmp.Or(err, toml.Unmarshal(text, &list)); err != nil {
		return nil, fmt.Errorf("%s: %w", disabledFile(), err)
	}
	return list.Disabled, nil
}

// Disable adds a plugin to the user's list of those not to run, and returns the list's path.
func Disable(name string) (string, error) {
	if name = strings.TrimPrefix(name, pluginPrefix); !validPluginName(name) {
		return "", errors.New(pluginNameRule)
	}
	path := disabledFile()
	disabled, err := disabledPlugins()
	if err != nil || slices.Contains(disabled, name) {
		return path, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, atomicfile.Write(path, func(w io.Writer) error {
		return toml.NewEncoder(w).Encode(disabledList{append(disabled, name)})
	})
}
