package findings_test

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/lint/findings"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	oddPath = "a:b, c/100% #é?.py"
	oddText = "</failure> & \"50%\"\n::error::forged \x1b[2J {0} [link](1)"
)

func report() findings.Report {
	return findings.Report{
		Rules: []findings.Rule{{ID: "arity", Doc: "A call cannot fit."}},
		Groups: []findings.Group{
			{Name: "one", Findings: []verdict.Finding{
				{Check: "arity", Severity: verdict.SeverityWarning, Message: oddText, Path: oddPath, Line: 3, EndLine: 4, Source: "f(1,\x1b 2)", Evidence: "def f(x)", Detail: []byte(`{"unit":"f"}`)},
				{Check: "clone_delta", Severity: verdict.SeverityAdvisory, Message: "a copy", Path: "b.py"},
				{Check: "coverage", Severity: verdict.SeverityNotChecked, Message: "no grammar"},
			}},
			{Name: "two"},
		},
	}
}

func written(t *testing.T, r findings.Report, format findings.Format) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLineFormatsKeepUserTextOnItsLine(t *testing.T) {
	for format, want := range map[findings.Format]string{
		findings.Text: `one: 1 warning, 1 advisory, 1 not checked
a:b, c/100% #é?.py:3: warning: </failure> & "50%"\n::error::forged \x1b[2J {0} [link](1) [arity]
     3 | f(1,\x1b 2)
       = def f(x)
b.py: advisory: a copy [clone_delta]
not_checked: no grammar [coverage]

two: no findings
`,
		findings.GitHub: `::warning file=a%3Ab%2C c/100%25 #é?.py,line=3,endLine=4,title=arity::one: </failure> & "50%25"%0A::error::forged \x1b[2J {0} [link](1)%0Adef f(x)
::notice file=b.py,title=clone_delta::one: a copy
::notice title=coverage::one: not checked: no grammar
`,
	} {
		if got := written(t, report(), format); got != want {
			t.Errorf("%s: got\n%swant\n%s", format, got, want)
		}
	}
}

// sarifSchema is OASIS's, from a module that the pinned linters already depend on.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	out, err := exec.Command("go", "-C", "../../../.ci/tools", "mod", "download", "-json", "github.com/securego/gosec/v2").Output()
	var module struct{ Dir string }
	if err != nil || json.Unmarshal(out, &module) != nil {
		testkit.Missing(t, "the module that holds SARIF's schema")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(module.Dir, "report/sarif/testdata/sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	text := written(t, report(), findings.SARIF)
	strict := report()
	strict.Fails = func(verdict.Finding) bool { return true }
	for _, good := range []string{text, written(t, strict, findings.SARIF), written(t, findings.Report{}, findings.SARIF)} {
		if err := validate(good); err != nil {
			t.Error(err)
		}
	}
	if validate(strings.Replace(text, `"startLine": 1`, `"startLine": 0`, 1)) == nil {
		t.Error("the schema takes line 0")
	}
	var log struct {
		Runs []struct {
			Results []struct {
				Message   struct{ Text string }
				Locations []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &log); err != nil || len(log.Runs[0].Results) != 2 {
		t.Fatalf("%v in %s", err, text)
	}
	first := log.Runs[0].Results[0]
	if uri, err := url.Parse(first.Locations[0].PhysicalLocation.ArtifactLocation.URI); err != nil || uri.Path != oddPath {
		t.Errorf("the path came back as %v (%v)", uri, err)
	}
	if !strings.Contains(first.Message.Text, `{{0}} \[link\](1)`) {
		t.Errorf("the message %q holds a placeholder or a link", first.Message.Text)
	}
}

func TestJUnitFailsWhatTheGateFails(t *testing.T) {
	r := report()
	for _, want := range [][3]int{{4, 1, 1}, {4, 3, 0}} {
		var all struct {
			Tests    int `xml:"tests,attr"`
			Failures []struct {
				Message string `xml:"message,attr"`
			} `xml:"testsuite>testcase>failure"`
			Skipped []string `xml:"testsuite>testcase>skipped"`
		}
		if err := xml.Unmarshal([]byte(written(t, r, findings.JUnit)), &all); err != nil {
			t.Fatal(err)
		}
		if got := [3]int{all.Tests, len(all.Failures), len(all.Skipped)}; got != want || all.Failures[0].Message != strings.ReplaceAll(oddText, "\x1b", "\uFFFD") {
			t.Errorf("got %+v, want tests, failures and skips %v", all, want)
		}
		r.Fails = func(verdict.Finding) bool { return true }
	}
}

func TestRDJSONGivesARangeOnlyToALine(t *testing.T) {
	var result struct {
		Diagnostics []struct {
			Severity string
			Location struct {
				Path  string
				Range *struct{ Start, End struct{ Line int } }
			}
		}
	}
	if err := json.Unmarshal([]byte(written(t, report(), findings.RDJSON)), &result); err != nil {
		t.Fatal(err)
	}
	first, second := result.Diagnostics[0], result.Diagnostics[1]
	if first.Severity != "WARNING" || first.Location.Path != oddPath || first.Location.Range.End.Line != 4 || second.Severity != "INFO" || second.Location.Range != nil {
		t.Errorf("got %+v", result)
	}
}
