package runner

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func TestJUnitReports(t *testing.T) {
	suite := func(cases string) string { return `<testsuite name="s">` + cases + `</testsuite>` }
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16") + suite(`<testcase name="é"/>`))
	must(t, err)
	for name, c := range map[string]struct{ xml, want string }{
		"byte order mark": {"\uFEFF" + suite(`<testcase name="é"/>`), "passed s::é"},
		"UTF-16":          {utf16, "passed s::é"},
		"Latin-1":         {declared("ISO-8859-1") + suite("<testcase name=\"\xe9\"/>"), "passed s::é"},
		"control bytes":   {suite("<testcase name=\"a\"><failure>\x1b[0m\xff</failure></testcase>"), "failed s::a"},
		"nested suites":   {suite(suite(`<testcase name="a"/>`) + `<testcase name="b"/>`), "passed s.s::a, passed s::b"},
		"printed case":    {suite(`<testcase name="a"><system-out><![CDATA[<testcase name="b"/>]]></system-out></testcase>`), "passed s::a"},
		"repeated id":     {suite(`<testcase name="a"><error/></testcase><testcase name="a"/>`), "failed s::a, passed s::a<#2>"},
		"passed on retry": {suite(`<testcase classname="C" name="a"><flakyFailure/></testcase>`), "passed C::a"},
		"not run":         {suite(`<testcase name="a" status="notrun"/><testcase name="b"><skipped type="pytest.xfail"/></testcase>`), "skipped s::a, xfailed s::b"},
		"truncated":       {`<testsuite name="s"><testcase name="a"/><testcase name="b">`, "cut, broken out/r.xml: XML syntax error on line 1: unexpected EOF, passed s::a"},
		"empty":           {"", "cut, broken out/r.xml: EOF"},
	} {
		tree := fstest.MapFS{"out/stale.xml": {Data: []byte(suite(`<testcase name="stale"/>`))}}
		got, err := Start(Options{Script: "true", Tree: tree, Spec: Spec{formatJUnit, "**/*.xml"}})
		must(t, err)
		tree["out/r.xml"] = &fstest.MapFile{Data: []byte(c.xml)}
		if got := strings.Join(describe(got.Finish()), ", "); got != "runner junit, "+c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
