package findings

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/patchwinnow/winnow/verdict"
)

type junitSuite struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Line    int        `xml:"line,attr,omitempty"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes each group a suite, and each finding a case.
func (r Report) writeJUnit(w io.Writer) error {
	all := junitSuite{Name: "winnow"}
	for _, group := range r.Groups {
		suite := r.suite(group)
		all.Tests, all.Failures, all.Skipped = all.Tests+suite.Tests, all.Failures+suite.Failures, all.Skipped+suite.Skipped
		all.Suites = append(all.Suites, suite)
	}
	var b strings.Builder
	encoder := xml.NewEncoder(&b)
	encoder.Indent("", "  ")
	if err := encoder.EncodeElement(all, xml.StartElement{Name: xml.Name{Local: "testsuites"}}); err != nil {
		return err
	}
	_, err := io.WriteString(w, xml.Header+b.String()+"\n")
	return err
}

func (r Report) suite(group Group) junitSuite {
	suite, named := junitSuite{Name: group.Name}, map[string]int{}
	for _, f := range group.Findings {
		c := junitCase{Name: strings.TrimSpace(f.Check + " " + place(f)), Class: group.Name, File: f.Path, Line: f.Line}
		// GitLab shows only one of the cases that share a name.
		if named[c.Name]++; named[c.Name] > 1 {
			c.Name = fmt.Sprintf("%s (%d)", c.Name, named[c.Name])
		}
		switch {
		case r.fails(f):
			c.Failure = &junitNote{Message: f.Message, Type: string(f.Severity), Text: Describe(f)}
			suite.Failures++
		case f.Severity == verdict.SeverityNotChecked:
			c.Skipped = &junitNote{Message: f.Message}
			suite.Skipped++
		default:
			c.Output = Describe(f)
		}
		suite.Cases = append(suite.Cases, c)
	}
	if len(suite.Cases) == 0 {
		suite.Cases = []junitCase{{Name: group.Name, Class: group.Name}}
	}
	suite.Tests = len(suite.Cases)
	return suite
}
