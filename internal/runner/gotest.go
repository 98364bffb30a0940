package runner

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

type goTest struct{}

func (goTest) Name() string { return "go" }

func (goTest) Match(step shell.Step) Match {
	return Match{Possible: step.Program() == "go" && first(operands(step.Args[1:], "-C")) == "test", Sure: true}
}

func (r goTest) Attach(s *Setup) {
	r.Refresh(s)
	reader := newGoReader(s.results)
	s.readers, s.results.output[r.Name()] = append(s.readers, reader), &reader.output
	s.results.recorded[r.Name()] = newGoReader(s.results)
}

func (r goTest) Refresh(s *Setup) {
	s.noteStreams()
	s.intercept(r, "go")
}

// Narrow selects whole top-level tests: subtests may depend on their siblings.
func (goTest) Narrow(s *Setup) {
	s.setFilter("w_go_filter", anyOf(s.wanted(goID())))
	if s.Selected { // linking a package costs more than most of its tests
		s.setFilter("w_go_packages", strings.Join(s.wanted(goImportPath()), "\n"))
	}
}

func (goTest) IsSummary(line string) bool { return goSummary().MatchString(line) }

func (goTest) Target(file string) string {
	if path.Ext(file) != ".go" {
		return ""
	}
	return "./" + path.Dir(file)
}

// A goReader reads the events of `go test -json`.
type goReader struct {
	results  *results
	packages map[string]*goPackage // those that have not ended
	output   tail
	refusals map[string]string // the compiler's first complaint, by what it was building
}

type goPackage struct {
	running map[string]int
	failed  bool   // a test did
	first   string // line that it printed outside any test
	unbuilt bool
	closed  bool // the test binary printed its last word
}

type goEvent struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
}

var (
	goOutcomes   = map[string]Outcome{"pass": Passed, "fail": Failed, "skip": Skipped}
	goID         = lazy.Regexp(`^[^:]+::((?:Test|Example|Fuzz)[^/:]*)(?:/|$)`)
	goImportPath = lazy.Regexp(`^([^:]+)::`)
	goSummary    = lazy.Regexp(`^(ok  |FAIL)\t\S+\t`)
	// Before Go 1.24 this line is not JSON.
	goBuildFailure = lazy.Regexp(`^FAIL\t(\S+) \[(?:build|setup) failed\]`)
)

func newGoReader(r *results) *goReader {
	return &goReader{results: r, packages: map[string]*goPackage{}, refusals: map[string]string{}}
}

func (g *goReader) line(text string) {
	var e goEvent
	// What another command printed last may lack its newline.
	at := max(0, strings.Index(text, `{"Time":`))
	if !strings.HasPrefix(text[at:], "{") || json.Unmarshal([]byte(text[at:]), &e) != nil || e.Action == "" {
		g.output.add(text + "\n")
		if m := goBuildFailure().FindStringSubmatch(text); m != nil {
			g.results.addUnbuilt(m[1], "")
		}
		return
	}
	g.output.add(text[:at])
	if bare := strings.TrimLeft(e.Output, " "); !strings.HasPrefix(bare, "=== ") && !strings.HasPrefix(bare, "--- PASS: ") {
		g.output.add(e.Output)
	}
	complains := e.Action == "build-output" && !strings.HasPrefix(e.Output, "# ")
	if complains && g.refusals[e.ImportPath] == "" && g.results.admit(e.Output) {
		g.refusals[e.ImportPath] = e.Output
	}
	if e.Package == "" {
		return
	}
	p := g.packages[e.Package]
	if p == nil {
		if !g.results.admit(e.Package) {
			return
		}
		p = &goPackage{running: map[string]int{}}
		g.packages[e.Package] = p
	}
	if e.Test == "" {
		g.packageEvent(p, e)
	} else {
		g.testEvent(p, e)
	}
}

func (g *goReader) testEvent(p *goPackage, e goEvent) {
	// A benchmark that passes has no closing event.
	if e.Action == "run" && !strings.HasPrefix(e.Test, "Benchmark") && g.results.admit(e.Test) {
		p.running[e.Test]++
	}
	if o, ended := goOutcomes[e.Action]; ended {
		g.results.add(e.Package+"::"+e.Test, o)
		p.failed = p.failed || o == Failed
		if p.running[e.Test]--; p.running[e.Test] <= 0 {
			delete(p.running, e.Test)
		}
	}
}

func (g *goReader) packageEvent(p *goPackage, e goEvent) {
	p.closed = p.closed || e.Output == "PASS\n" || e.Output == "FAIL\n"
	o, ended := goOutcomes[e.Action]
	unbuilt := e.FailedBuild != "" || goBuildFailure().MatchString(e.Output)
	p.first = cmp.Or(p.first, e.Output)
	if unbuilt {
		p.unbuilt = true
		g.results.addUnbuilt(e.Package, g.refusals[e.FailedBuild])
	} else if o == Failed && !p.unbuilt && !p.failed && len(p.running) == 0 {
		g.results.addBroken(e.Package, p.first)
	}
	// With -cover, a package that has no tests passes without running a binary.
	p.closed = p.closed || unbuilt || o == Skipped || strings.HasPrefix(e.Output, "\t"+e.Package+"\t")
	if ended {
		g.endPackage(e.Package)
	}
}

func (g *goReader) endPackage(name string) {
	p := g.packages[name]
	for test := range p.running {
		g.results.add(name+"::"+test, Failed)
	}
	g.results.cut = g.results.cut || !p.closed || len(p.running) > 0
	delete(g.packages, name)
}

func (g *goReader) end() {
	for name, p := range g.packages {
		p.closed = false
		g.endPackage(name)
	}
}
