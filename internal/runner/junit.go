package runner

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const maxReportBytes = 256 << 20

// reportFiles finds the JUnit reports that a command writes. Those that it leaves as they were never count.
type reportFiles struct {
	results *results
	tree    fs.FS
	glob    string
	runner  string // named once a report is found
	before  map[string]fileStamp
}

type fileStamp struct{ size, modified int64 }

// readReports reads the JUnit files that the command writes under a glob from the root.
func (s *Setup) readReports(runner, glob string) {
	f := &reportFiles{results: s.results, tree: s.Tree, glob: glob, runner: runner}
	if s.Written != nil {
		f.tree = s.Written
	}
	f.before, s.readers = f.list(), append(s.readers, f)
}

func (*reportFiles) line(string) {}

func (f *reportFiles) list() map[string]fileStamp {
	stamps := map[string]fileStamp{}
	if f.tree == nil {
		return stamps
	}
	// The glob is valid and unreadable folders are passed over, so there is no error.
	_ = doublestar.GlobWalk(f.tree, f.glob, func(name string, _ fs.DirEntry) error {
		if info, err := fs.Stat(f.tree, name); err == nil && info.Mode().IsRegular() {
			stamps[name] = fileStamp{info.Size(), info.ModTime().UnixNano()}
		}
		return nil
	}, doublestar.WithNoFollow())
	return stamps
}

func (f *reportFiles) end() {
	r := f.results
	stamps := f.list()
	for _, name := range slices.Sorted(maps.Keys(stamps)) { // tests of one name are numbered in this order
		if old, existed := f.before[name]; existed && old == stamps[name] {
			continue
		}
		r.runners[f.runner] = true
		if err := f.readFile(name, r); err != nil {
			r.cut = true
			r.addBroken(name, err.Error())
		}
	}
}

func (f *reportFiles) readFile(name string, r *results) error {
	file, err := f.tree.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return readJUnit(io.LimitReader(file, maxReportBytes), path.Dir(name), r)
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Status  string     `xml:"status,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func readJUnit(in io.Reader, folder string, r *results) error {
	in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	decoder := xml.NewDecoder(legalXML(in))
	decoder.Strict = false
	// legalXML has already decoded the text.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	var suites []string
	empty, seen := true, map[string]int{}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && !empty {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			empty = false
			switch token.Name.Local {
			case "testsuite":
				suites = append(suites, attribute(token, "name"))
			case "testcase":
				var c junitCase
				if err := decoder.DecodeElement(&c, &token); err != nil {
					return err
				}
				c.record(suites, folder, seen, r)
			}
		case xml.EndElement:
			if token.Name.Local == "testsuite" && len(suites) > 0 {
				suites = suites[:len(suites)-1]
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// record counts the names of one report in seen, since a failing test must not hide its namesake.
func (c junitCase) record(suites []string, folder string, seen map[string]int, r *results) {
	class := c.Class
	if class == "" {
		class = strings.Join(suites, ".")
	}
	failed := c.Failure != nil || c.Error != nil
	id := strings.TrimPrefix(class+"::"+c.Name, "::")
	seen[id]++
	add := func(o Outcome) { r.addAs(r.identify(testKey{id, numbered(folder, seen[id])}), id, o) }
	switch {
	case c.Error != nil && c.Error.Message == "collection failure": // pytest
		r.addBroken(c.Name, c.Error.Text)
	case failed && (c.Name == "" || c.Name == "initializationError"): // Surefire and Gradle, for a class's set-up
		r.addBroken(class, cmp.Or(c.Error, c.Failure).Message)
	case c.Name == "":
	case failed:
		add(Failed)
	case c.Skipped != nil && c.Skipped.Type == "pytest.xfail":
		add(XFailed)
	case c.Skipped != nil || c.Status == "notrun" || c.Status == "disabled":
		add(Skipped)
	default:
		add(Passed)
	}
}

var xmlEncoding = lazy.Regexp(`^<\?xml[^>]*encoding=["']([\w-]+)`)

// legalXML decodes a report to UTF-8, without the characters that XML forbids but tests print and runners copy.
func legalXML(in io.Reader) io.Reader {
	buffered := bufio.NewReader(in)
	in = buffered
	head, _ := buffered.Peek(100) // a shorter file is all head
	// A declaration of UTF-16 that can be read as ASCII has been decoded by its byte order mark.
	if m := xmlEncoding().FindSubmatch(head); m != nil && !strings.HasPrefix(strings.ToLower(string(m[1])), "utf") {
		if encoding, err := htmlindex.Get(string(m[1])); err == nil {
			in = encoding.NewDecoder().Reader(in)
		}
	}
	return transform.NewReader(in, runes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return utf8.RuneError
		}
		return r
	}))
}
