package runner

import (
	"cmp"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

type maven struct{}

func (maven) Name() string { return "maven" }

func (maven) Match(step shell.Step) Match {
	tests := hasAny(step.Args, "test", "package", "integration-test", "verify", "install", "deploy", "surefire:test")
	skips := hasAny(step.Args, "-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true")
	return Match{Possible: (step.Program() == "mvn" || step.Program() == "mvnw") && tests, Sure: !skips}
}

func (r maven) Attach(s *Setup) {
	s.readReports(r.Name(), "**/{surefire,failsafe}-reports/TEST-*.xml")
	s.readers = append(s.readers, &mavenReader{results: s.results})
}

var (
	mavenID      = lazy.Regexp(`^([\pL\pN_.]+)(?:\$[^:]*)?::`)
	mavenSummary = lazy.Regexp(`Tests run: [1-9]`)
)

// Narrow selects whole classes: a report's method names may be display names.
func (r maven) Narrow(s *Setup) {
	if s.hidden[r] {
		s.err = ErrCannotNarrow
	}
	s.addArguments(r, "-Dtest="+strings.Join(s.wanted(mavenID()), ","),
		"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
}

func (maven) IsSummary(line string) bool { return mavenSummary().MatchString(line) }

// A mavenReader notes what Surefire's reports cannot say.
type mavenReader struct {
	results *results
	refusal string // the compiler's first error
}

var mavenUnbuilt = lazy.Regexp(`Failed to execute goal \S*maven-compiler-plugin\S* .* on project (\S+):`)

func (m *mavenReader) line(text string) {
	if !strings.Contains(text, "ERROR") {
		return
	}
	text = textio.WithoutTerminalCodes(text)
	if project := mavenUnbuilt().FindStringSubmatch(text); project != nil {
		m.results.runners[maven{}.Name()] = true
		m.results.addUnbuilt(project[1], cmp.Or(m.refusal, text))
		m.refusal = ""
	} else if strings.Contains(text, ".java:[") {
		m.refusal = cmp.Or(m.refusal, strings.TrimPrefix(text, "[ERROR] "))
	} else if strings.Contains(text, "The forked VM terminated without") {
		m.results.runners[maven{}.Name()], m.results.cut = true, true
	}
}

func (*mavenReader) end() {}
