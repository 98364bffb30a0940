package reach

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

var python = language{
	extensions: []string{".py"}, comment: "#", outline: outlinePython,
	attach: func(w *Watch, files []*watched) error {
		fields := []string{fmt.Sprint(w.native, w.Record)}
		for _, f := range files {
			lines := strings.Trim(fmt.Sprint(f.lines), "[]")
			if w.Record {
				lines = strings.Join(f.Places, " ")
			}
			fields = append(fields, fmt.Sprint(f.index), path.Join(w.Dir, f.Path), w.moduleOf(f.Path), lines)
		}
		if w.Record {
			if err := errors.Join(w.copyHook("winnow_usage.py"), w.copyHook("winnow_absent.py")); err != nil {
				return err
			}
		}
		return w.install("winnow_reach.py", "python-files", []byte(strings.Join(fields, "\x00")), files)
	},
	unobserved: func(w *Watch, f *watched, heard events) bool {
		return w.readByTests(f) || f.wasRead() && !heard.has("python", anyFile)
	},
}

// moduleOf is the name of a module in a package, which any installed version of it has too. It is "" outside one.
func (w *Watch) moduleOf(name string) string {
	top := ""
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, err := fs.Lstat(w.Tree, folder+"/__init__.py"); err != nil {
			break
		}
		top = folder
	}
	if top == "" {
		return ""
	}
	module := strings.TrimSuffix(strings.TrimSuffix(name, ".py"), "/__init__")
	return strings.ReplaceAll(strings.TrimPrefix(module, path.Dir(top)+"/"), "/", ".")
}

var node = language{
	extensions: []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}, comment: "//",
	attach: func(w *Watch, files []*watched) error {
		list := []map[string]any{}
		for _, f := range files {
			list = append(list, map[string]any{"index": f.index, "path": path.Join(w.Dir, f.Path), "lines": append([]int{}, f.lines...)})
		}
		settings := map[string]any{"root": w.Dir, "started": w.started.UnixMilli(), "native": w.native, "record": w.Record, "files": list}
		encoded, _ := json.Marshal(settings) // these always encode
		return w.install("winnow_reach.cjs", "node-files.json", encoded, files)
	},
	// A build without source maps hides what went into it, and a browser is out of hearing.
	unobserved: func(w *Watch, f *watched, heard events) bool {
		return w.readByTests(f) || f.wasRead() && (heard.has("generated", anyFile) || !heard.has("node", anyFile))
	},
}
