package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bundled has the notices that no module's files give.
//
//go:embed notices.txt
var bundled string

// grammars is the module that holds other people's grammars without their licences.
const grammars = "github.com/smacker/go-tree-sitter/"

// licenceOf is our licence, followed by those of everything linked into a program.
func licenceOf(checkout, program string) ([]byte, error) {
	own, err := os.ReadFile(filepath.Join(checkout, "LICENSE"))
	if err != nil {
		return nil, err
	}
	goRoot, err := goTool(checkout, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	const format = "{{if and .Module (not .Module.Main)}}{{.ImportPath}}\t{{.Dir}}\t{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}{{end}}"
	listing, err := goTool(checkout, "list", "-deps", "-f", format, "./cmd/"+program)
	if err != nil {
		return nil, err
	}
	all := notices{owners: map[string][]string{}}
	if err := all.add("std", goRoot, "The Go standard library", goRoot); err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(listing, "\n") {
		if fields := strings.Split(line, "\t"); len(fields) == 4 {
			if err := all.add(fields[0], fields[1], fields[2], fields[3]); err != nil {
				return nil, err
			}
		}
	}
	out := bytes.NewBuffer(own)
	section := func(title, text string) {
		rule := strings.Repeat("=", 78)
		fmt.Fprintf(out, "\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, title, text)
	}
	section(program+" includes the work of others, under the terms that follow", strings.TrimSpace(bundled))
	for _, text := range all.texts {
		section(strings.Join(all.owners[text], "\n"), text)
	}
	return out.Bytes(), nil
}

// notices are distinct licence texts, each with the modules that it covers.
type notices struct {
	texts  []string
	owners map[string][]string
}

// add reads the notices in a package's folder and in those above it, up to its module's.
func (n *notices) add(importPath, dir, module, moduleDir string) error {
	found := false
	for ; strings.HasPrefix(dir, moduleDir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !isNotice(entry.Name()) {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return err
			}
			text := strings.Trim(string(data), "\r\n")
			if found = true; n.owners[text] == nil {
				n.texts = append(n.texts, text)
			}
			if !slices.Contains(n.owners[text], module) {
				n.owners[text] = append(n.owners[text], module)
			}
		}
	}
	name, _, _ := strings.Cut(module, " ")
	if grammar, isGrammar := strings.CutPrefix(importPath, grammars); isGrammar {
		name, _, _ = strings.Cut(grammar, "/")
	} else if found {
		return nil
	}
	if !strings.Contains(bundled, "\n"+name+": ") {
		return fmt.Errorf("%s comes without its licence: add %q to internal/dev/release/notices.txt", importPath, name+": ")
	}
	return nil
}

func isNotice(name string) bool {
	name = strings.ToUpper(name)
	return !strings.HasSuffix(name, ".GO") && slices.ContainsFunc([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE", "PATENTS"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}
