package hooks

import (
	"os"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

// The options that take a value, as letters and as words.
const (
	rgValued   = "ABCEMTdefgjmrt"
	grepValued = "ABCDdefm"
	longValued = "after-context before-context binary-files colors context context-separator devices directories encoding engine " +
		"exclude exclude-dir exclude-from file glob iglob ignore-file include label max-columns max-count max-depth max-filesize " +
		"path-separator pre pre-glob regexp replace sort sortr threads type type-add type-not"
)

// searchesTree reports whether a shell command, run in dir, searches a folder rather than some files or its input.
func searchesTree(call shell.Call, dir string) bool {
	switch call.Program() {
	case "find":
		return slices.ContainsFunc(call.Args, func(arg string) bool {
			return slices.Contains([]string{"-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex"}, arg)
		})
	case "rg":
		s := readSearchArgs(call.Args[1:], rgValued, "color")
		if s.has("h", "help", "V", "version", "type-list") {
			return false
		}
		return len(s.paths) == 0 && (!call.HasInput || s.has("files")) || slices.ContainsFunc(s.paths, func(path string) bool { return isFolder(resolve(dir, path)) })
	case "grep", "egrep", "fgrep":
		s := readSearchArgs(call.Args[1:], grepValued, "")
		recurses := s.has("r", "R", "recursive", "dereference-recursive") || s.options["d"] == "recurse" || s.options["directories"] == "recurse"
		return recurses && (len(s.paths) == 0 || slices.ContainsFunc(s.paths, func(path string) bool { return !isFile(resolve(dir, path)) }))
	}
	return false
}

// searchArgs is the command line of grep or rg.
type searchArgs struct {
	options map[string]string
	paths   []string
}

func (s searchArgs) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := s.options[name]; return ok })
}

func readSearchArgs(args []string, valuedLetters, valuedWord string) searchArgs {
	s := searchArgs{options: map[string]string{}}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		take := func(name, value string) {
			if value == "" && len(args) > 0 {
				value, args = args[0], args[1:]
			}
			s.options[name] = value
		}
		switch name, value, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "="); {
		case arg == "--":
			s.paths, args = append(s.paths, args...), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			s.paths = append(s.paths, arg)
		case !strings.HasPrefix(arg, "--"):
			for i, letter := range arg[1:] {
				if s.options[string(letter)] = ""; strings.ContainsRune(valuedLetters, letter) {
					take(string(letter), arg[i+2:])
					break
				}
			}
		case !hasValue && (name == valuedWord || slices.Contains(strings.Fields(longValued), name)):
			take(name, "")
		default:
			s.options[name] = value
		}
	}
	if len(s.paths) > 0 && !s.has("e", "regexp", "f", "file", "files") {
		s.paths = s.paths[1:] // the pattern
	}
	return s
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
