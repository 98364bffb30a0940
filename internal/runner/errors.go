package runner

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const maxQuote = 300

var (
	// errorLine is an exception as Python and JavaScript print it, perhaps behind pytest's margin.
	errorLine = lazy.Regexp(`(?m)^(?:E +| *)((?:[\w.]*(?:Error|Exception)(?: \[\w+\])?: |Cannot find module ).*)`)
	absent    = lazy.Regexp("(?:No module named|Cannot find (?:module|package)|cannot find package|" +
		"Failed to (?:resolve import|load url)|(?:provides|providing) package|find crate for|" +
		"(?:undeclared crate or module|unlinked crate)) ['\"`]?(@?\\w[\\w./@-]*)|package ([\\w.]+) does not exist")
)

// quote picks the line of a message that says what went wrong: the last exception, or else the first line.
func quote(message string) string {
	message = strings.TrimSpace(textio.WithoutTerminalCodes(message))
	line, _, _ := strings.Cut(message, "\n")
	if found := errorLine().FindAllStringSubmatch(message, -1); found != nil {
		line = found[len(found)-1][1]
	}
	if line = strings.TrimSpace(line); len(line) > maxQuote {
		line = line[:maxQuote] + "..."
	}
	return strings.ToValidUTF8(line, "")
}

// LackedPackage returns the package that an error says is missing, unless the tree or a supplied file is its home.
func LackedPackage(message string, tree fs.FS, supplied []string) string {
	m := absent().FindStringSubmatch(quote(message))
	if m == nil {
		return ""
	}
	name := cmp.Or(m[1], m[2])
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '/' })
	top := parts[0]
	if m[2] != "" { // in Java, "org" is everybody's
		top = path.Join(parts[:min(2, len(parts))]...)
	}
	holds := func(file string) bool {
		return strings.Contains("/"+file+"/", "/"+top+"/") || strings.HasPrefix(path.Base(file), top+".")
	}
	own := slices.ContainsFunc(supplied, holds)
	_ = fs.WalkDir(tree, ".", func(file string, _ fs.DirEntry, _ error) error { // what cannot be read is no home
		if own = own || holds(file) || strings.HasPrefix(name+"/", declaredName(tree, file)+"/"); own {
			return fs.SkipAll
		}
		return nil
	})
	if own {
		return ""
	}
	return name
}

var nameLines = map[string]func() *regexp.Regexp{
	"go.mod":     lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`),
	"Cargo.toml": lazy.Regexp(`(?m)^name\s*=\s*"([^"]+)`),
}

// declaredName returns the name by which a manifest's package is imported, or "".
func declaredName(tree fs.FS, file string) string {
	base := path.Base(file)
	if base != "package.json" && nameLines[base] == nil {
		return ""
	}
	content, _ := fs.ReadFile(tree, file) // then it declares nothing
	var manifest struct{ Name string }
	if base == "package.json" {
		_ = json.Unmarshal(content, &manifest)
	} else if m := nameLines[base]().FindSubmatch(content); m != nil {
		manifest.Name = string(m[1])
	}
	if base == "Cargo.toml" {
		return strings.ReplaceAll(manifest.Name, "-", "_")
	}
	return manifest.Name
}
