package shell

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

type manifest struct {
	Name    string
	Scripts map[string]string
}

func (p *Plan) manifest(dir string) (m manifest, ok bool) {
	ok = json.Unmarshal([]byte(p.read(path.Join(dir, "package.json"))), &m) == nil
	return m, ok
}

// packageScripts follows a call that runs scripts of package.json.
func (p *Plan) packageScripts(s *Step) {
	const dirFlags = "--prefix -C --cwd --dir"
	program, pickFlags := s.Program(), "--workspace --filter -F"
	several := among("npm-run-all run-s run-p", program)
	if !several && !among("npm yarn pnpm bun", program) && (program != "node" || !slices.Contains(s.Args, "--run")) {
		return
	}
	if program == "npm" { // to pnpm, -w is the workspace's root
		pickFlags += " -w"
	}
	words, values := options(s.Args[1:], dirFlags+" "+pickFlags)
	dir, picks := p.join(s.Dir, path.Join(values(dirFlags)...)), values(pickFlags)
	if len(words) > 1 && words[0] == "workspace" {
		picks, words = words[1:2], words[2:]
	} else if values("--workspaces -ws -r --recursive") != nil || slices.Contains(words, "workspaces") {
		picks = append(picks, "*")
	}
	if len(words) == 0 || among("install i ci add", words[0]) {
		return
	}
	if among("t tst it cit install-test", words[0]) {
		words = append(words, "test")
	}
	for _, dir := range p.packages(dir, picks) {
		m, _ := p.manifest(dir)
		for _, word := range words {
			names := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Scripts)), func(name string) bool {
				return !matches(word, name) && name != "pre"+word && name != "post"+word
			})
			for _, name := range names {
				p.script(Script{Origin: InPackage, Text: m.Scripts[name], Dir: dir, Caller: s})
			}
			if len(names) > 0 && !several { // the other words are its arguments
				break
			}
		}
	}
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a word that is no pattern matches nothing
	return ok
}

// packages finds the package around dir or, given picks, the workspaces below it that they name by name or folder.
func (p *Plan) packages(dir string, picks []string) (dirs []string) {
	dir = path.Clean(dir)
	for _, ok := p.manifest(dir); !ok && dir != path.Dir(dir); _, ok = p.manifest(dir) {
		dir = path.Dir(dir)
	}
	if picks == nil || p.tree == nil {
		return []string{dir}
	}
	_ = fs.WalkDir(p.tree, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || among("node_modules .git", entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if folder := path.Dir(name); entry.Name() == "package.json" && folder != dir {
			m, _ := p.manifest(folder)
			if slices.ContainsFunc(picks, func(pick string) bool {
				pick = strings.ReplaceAll(pick, "...", "")
				return matches(pick, m.Name) || matches(pick, path.Base(m.Name)) ||
					matches(path.Join(dir, pick), folder) || path.Join(dir, pick) == path.Dir(folder)
			}) {
				dirs = append(dirs, folder)
			}
		}
		return nil
	})
	return dirs
}
