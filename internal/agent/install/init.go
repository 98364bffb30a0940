package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
)

const serverName = "winnow"

// serverFiles is where each MCP client reads a project's servers.
var serverFiles = map[string]string{claude: ".mcp.json", cursor: ".cursor/mcp.json", codex: ".codex/config.toml"}

const (
	jsonServers = "mcpServers"
	tomlServers = "mcp_servers"
)

// A server is how an MCP client starts winnow.
type server struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// Init writes starter checks unless there are some, and registers the MCP server. It needs no repository.
func Init(ctx context.Context, o Options) (Result, error) {
	dir, err := paths.Folder(o.Root)
	if err != nil {
		return Result{}, err
	}
	o.Root = cmp.Or(git.RootOf(dir), dir)
	if o.Command, err = ownCommand(o.Command); err != nil {
		return Result{}, err
	}
	clients := []string{claude, codex, cursor}
	if slices.Equal(o.Agents, []string{"none"}) {
		clients = nil
	} else if clients, err = pick("MCP client", o.Agents, clients, clients); err != nil {
		return Result{}, err
	}
	plan := newPlan(o)
	if config, err := gate.Load(o.Root); err != nil && !o.Force {
		plan.add(part{path: gate.OwnFile, add: func(text string) (string, error) { return text, err }})
	} else if config != nil && !o.Force {
		plan.add(part{path: config.Path, add: func(text string) (string, error) { return text, nil }})
	} else {
		plan.add(part{path: gate.OwnFile, add: func(text string) (string, error) { return addStarter(text, o.Root) }})
	}
	for _, client := range clients {
		s := serverFor(client, o)
		register := s.registerJSON
		if client == codex {
			register = s.registerTOML
		}
		plan.add(part{path: serverFiles[client], add: register(o.Force)})
	}
	plan.note("winnow install is only for the commit gate; read its checks before you run it")
	if len(clients) > 0 {
		plan.note("restart your agent, and it has winnow's tools")
	}
	return plan.apply(ctx), nil
}

// serverFor names no path of this checkout, since people commit the file.
func serverFor(client string, o Options) server {
	calls, _ := shell.Calls(o.Command) // ownCommand has checked it
	words := calls[0].Args
	if len(calls[0].Via) > 0 || calls[0].Env != nil || strings.ContainsAny(o.Command, "$~") { // clients use no shell
		words = []string{"sh", "-c", o.Command + ` "$@"`, serverName}
	}
	root := []string{"--project"}
	if client == cursor { // it promises no working folder
		root = []string{"--root", "${workspaceFolder}"}
	} else if git.RootOf(o.Root) == "" {
		root = []string{"--root", "."}
	}
	return server{words[0], slices.Concat(words[1:], []string{"serve"}, root)}
}

// registerJSON leaves an entry that exists, since the user may have added flags to it.
func (s server) registerJSON(force bool) edit {
	return func(text string) (string, error) {
		d, err := parseDocument(text)
		if err != nil {
			return text, err
		}
		servers, err := child[*hujson.Object](d, d.root, 0, jsonServers, "{}")
		if err != nil || member(servers, serverName) != nil && !force {
			return text, err
		}
		d.set(servers, 1, serverName, s)
		return d.String(), nil
	}
}

func (s server) registerTOML(force bool) edit {
	const table = tomlServers + "." + serverName
	return func(text string) (string, error) {
		settings, err := parseTOML(text)
		if err != nil {
			return text, err
		}
		if servers, _ := settings[tomlServers].(map[string]any); servers[serverName] != nil {
			if !force {
				return text, nil
			}
			if delete(servers, serverName); len(servers) == 0 {
				delete(settings, tomlServers)
			}
			if text, err = withoutTables(text, settings, table); err != nil {
				return text, err
			}
		}
		entry, _ := toml.Marshal(s) // strings always encode
		return appendTOML(text, "["+table+"]\n"+string(entry))
	}
}

// madeByInit reports whether an agent's folder holds only winnow's server, and so is no sign that anyone uses the agent.
func madeByInit(root, agent string) bool {
	folder, name := filepath.Split(serverFiles[agent])
	if entries, _ := os.ReadDir(filepath.Join(root, folder)); folder == "" || len(entries) != 1 || entries[0].Name() != name {
		return false
	}
	var settings map[string]map[string]any
	unmarshal := json.Unmarshal
	if agent == codex {
		unmarshal = toml.Unmarshal
	}
	if unmarshal([]byte(contents(root, serverFiles[agent])), &settings) != nil || len(settings) != 1 {
		return false
	}
	servers := slices.Collect(maps.Values(settings))[0]
	return len(servers) == 1 && servers[serverName] != nil
}

func parseTOML(text string) (map[string]any, error) {
	settings := map[string]any{}
	err := toml.Unmarshal([]byte(text), &settings)
	return settings, config.Located(err)
}

// appendTOML keeps the text as it is, comments and all.
func appendTOML(text, tables string) (string, error) {
	if strings.TrimSpace(text) != "" {
		tables = strings.TrimRight(text, "\n") + "\n\n" + tables
	}
	if _, err := parseTOML(tables); err != nil {
		return text, fmt.Errorf("a table cannot be added to it: %w", err)
	}
	return tables, nil
}

// withoutTables drops the lines of the named tables and of those within them, provided that wanted is what remains.
func withoutTables(text string, wanted map[string]any, names ...string) (string, error) {
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(text) {
		if header := strings.TrimSpace(line); strings.HasPrefix(header, "[") {
			header, _, _ = strings.Cut(strings.TrimLeft(header, "[ "), "]")
			dropping = slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(header+".", name+".") })
		}
		if !dropping {
			kept.WriteString(line)
		}
	}
	if got, err := parseTOML(kept.String()); err != nil || !reflect.DeepEqual(got, wanted) {
		return text, fmt.Errorf("%s is not laid out as plain tables; remove it yourself", strings.Join(names, ", "))
	}
	return kept.String(), nil
}

// addStarter replaces the gate's tables, and keeps the file's other settings.
func addStarter(text, root string) (string, error) {
	settings, err := parseTOML(text)
	if err != nil {
		return text, err
	}
	tables := []string{"gate", "checks", "trigger"}
	maps.DeleteFunc(settings, func(key string, _ any) bool { return slices.Contains(tables, key) })
	if text, err = withoutTables(text, settings, tables...); err != nil {
		return text, err
	}
	if strings.TrimSpace(text) == "" {
		text = "version = 1\n"
	}
	return appendTOML(text, starter(root))
}
