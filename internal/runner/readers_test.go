package runner

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var textReaders = map[string]func(*results) lineReader{
	"go":    func(r *results) lineReader { return newGoReader(r) },
	"cargo": func(r *results) lineReader { return newCargoReader(r) },
	"tap":   func(r *results) lineReader { return newTAPReader(r) },
}

// readText feeds a reader its input in writes of the given size.
func readText(format string, input []byte, size int) Report {
	r := newResults("")
	reader := textReaders[format](r)
	w := lineWriter{mu: new(sync.Mutex), line: reader.line}
	for chunk := range slices.Chunk(input, size) {
		_, _ = w.Write(chunk)
	}
	w.flush()
	reader.end()
	return r.report()
}

func recordings(t testing.TB) []string {
	names, err := filepath.Glob("testdata/recorded/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatal("no recordings", err)
	}
	return names
}

// Each recording is a real tool's output, in a file named after its reader, below the expected report.
func TestRecordedOutput(t *testing.T) {
	for _, name := range recordings(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive := readArchive(t, name)
			format, input := archive.Files[0].Name, archive.Files[0].Data
			report := readText(format, input, 4096)
			checkComment(t, name, archive, strings.Join(describe(report), "\n")+"\n")

			windows := append([]byte("\uFEFF"), bytes.ReplaceAll(input, []byte("\n"), []byte("\r\n"))...)
			if diff := cmp.Diff(report, readText(format, windows, 1)); diff != "" {
				t.Errorf("with BOM and CRLF, a byte at a time:\n%s", diff)
			}
		})
	}
}

func FuzzTextReaders(f *testing.F) {
	for _, name := range recordings(f) {
		f.Add(readArchive(f, name).Files[0].Data, uint8(7))
	}
	f.Add([]byte(`<testsuite name="s"><testcase name="a"><failure/></testcase></testsuite>`), uint8(0))
	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		junit := newResults("")
		_ = readJUnit(bytes.NewReader(input), "", junit)
		reports := []Report{junit.report()}
		for format := range textReaders {
			report := readText(format, input, int(size)+1)
			if diff := cmp.Diff(readText(format, input, 1<<20), report); diff != "" {
				t.Errorf("%s depends on the size of writes:\n%s", format, diff)
			}
			reports = append(reports, report)
		}
		for _, report := range reports {
			for id, o := range report.Tests {
				if o == Unknown || id == "" || !utf8.ValidString(id) {
					t.Errorf("%q is %v", id, o)
				}
			}
		}
	})
}

func TestManyTests(t *testing.T) {
	const n = 50_000
	for format, parts := range map[string][3]string{
		"tap":   {"1..50000\n", "ok - t%d\n", ""},
		"go":    {"", `{"Action":"pass","Package":"p","Test":"Test%d"}` + "\n", `{"Action":"output","Package":"p","Output":"PASS\n"}` + "\n" + `{"Action":"pass","Package":"p"}`},
		"cargo": {"   Doc-tests a\nrunning 50000 tests\n", "test a.rs - f (line %d) ... ok\n", "test result: ok. 50000 passed; 0 failed; 0 ignored;"},
	} {
		input := []byte(parts[0])
		for i := range n {
			input = fmt.Appendf(input, parts[1], i)
		}
		if r := readText(format, append(input, parts[2]...), 4096); len(r.Tests) != n || r.Cut || len(r.Broken) > 0 {
			t.Errorf("%s: %d tests, cut %v, broken %v", format, len(r.Tests), r.Cut, r.Broken)
		}
	}
}

func TestEndlessOutputIsNotKept(t *testing.T) {
	c, err := Start(Options{Script: "go test; cargo test", Scratch: t.TempDir()})
	must(t, err)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for _, chunk := range []string{strings.Repeat("x", 1<<16), strings.Repeat("a line of noise\n", 1<<12)} {
		for range 512 {
			fmt.Fprint(c.Stdout, chunk)
			fmt.Fprint(c.Stderr, chunk)
		}
	}
	if grown := heap() - before; grown > 16<<20 {
		t.Errorf("128 MiB of output left %d bytes in memory", grown)
	}
	if n := len(c.setup.results.output["go"].String()); n != maxOutput {
		t.Errorf("kept %d bytes of output", n)
	}
	c.Finish()
}

func TestEndlessResultsCutTheReport(t *testing.T) {
	r := newResults("")
	r.add("kept", Passed)
	r.size = maxIDBytes
	r.add("dropped", Passed)
	r.add("kept", Failed)
	if diff := cmp.Diff([]string{"cut", "failed kept"}, describe(r.report())); diff != "" {
		t.Error(diff)
	}
}
