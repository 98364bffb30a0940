package lint

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/graph"
	"github.com/patchwinnow/winnow/internal/index"
)

// scriptDeclares looks in every package.json above a file, and returns the nearest, or "".
func scriptDeclares(g *graph.Graph, f *index.File, module string) (manifest string, declared bool) {
	name := packageOf(f, module)
	types := "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
	// Schemes, aliases and virtual modules are for a runtime or a bundler to judge.
	declared = slices.Contains(strings.Fields(nodeModules), name) || strings.ContainsAny(name, ":$~#!") || strings.HasPrefix(name, "@/") || name == "" || name[0] == '.'
	for folder := path.Dir(f.Path); ; folder = path.Dir(folder) {
		if file := g.File(path.Join(folder, "package.json")); file != nil {
			var fields map[string]any
			source, _ := file.Source() // the snapshot remembers a failure
			if json.Unmarshal(source, &fields) == nil && manifest == "" {
				manifest = file.Path
			}
			for key, value := range fields {
				listed, _ := value.(map[string]any)
				declared = declared || key == "name" && value == name || strings.HasSuffix(strings.ToLower(key), "dependencies") && (listed[name] != nil || listed[types] != nil)
			}
		}
		if folder == "." {
			return manifest, declared
		}
	}
}

const nodeModules = `assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events fs http http2
	https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls trace_events tty
	url util v8 vm wasi worker_threads zlib bun`
