package harness

import (
	"strconv"
	"strings"
)

// readerNamed finds the reader for a log_parser. It is nil for an unknown one.
func readerNamed(name string) reader {
	name = strings.TrimPrefix(name, "parse_log_")
	for _, row := range readers {
		if among(name, row.names) {
			return row.read
		}
	}
	return nil
}

// Parser is the log_parser that reads one instance's logs. A few stand for several, since their
// repositories changed runners.
func Parser(name, instance, version string) string {
	number := instance[strings.LastIndexByte(instance, '-')+1:]
	release, _ := strconv.ParseFloat(version, 64)
	switch short := strings.TrimPrefix(name, "parse_log_"); {
	case short == "jekyll" && among(number, "8047 8167 9141"):
		return "parse_log_minitest"
	case short == "jekyll" && among(number, "8761 8771"):
		return "parse_log_cucumber"
	case short == "immutable_js" && number == "2005":
		return "parse_log_jest_json"
	case short == "immutable_js" && number == "2006":
		return "parse_log_jest"
	case short == "next" && version == "1.27":
		return "parse_log_next_cypress"
	case short == "lighthouse" && among(version, "9.5 10.0 10.2"):
		return "parse_log_lighthouse_mocha"
	case short == "lighthouse" && release >= 3:
		return "parse_log_carbon"
	}
	return name
}

const (
	duration = `(?:\s\(\d+\s*m?s\))?` // such as " (12 ms)"
	decimal  = `(?:\d|\.)+`
)

var readers = []struct {
	names string
	read  reader
}{
	// Python
	{"pytest astroid flask marshmallow pvlib pyvista sqlfluff xarray", pytestSummary(asIs)},
	{"pytest_options pydicom requests pylint", pytestSummary(shortenPathParameter)},
	{"matplotlib", rewritten(numberMouseButtons, pytestSummary(asIs))},
	{"pytest_v2 astropy scikit sphinx", pytestWholeIDs},
	{"pytest_v2_rebench", pytestCutIDs},
	{"pytest_r2e", pytestWithoutFiles},
	{"seaborn", pytestVerbose},
	{"django", unittest},
	{"sympy", sympy},

	// C, C++, Go and Rust
	{"redis", stripped(
		form(`^\[(?P<status>ok|skip|ignore)\]:\s(?P<name>.+?)`+duration+`$`, "ok", "skip ignore"),
		failure(`^\[err\]:\s(?P<name>.+?)`+duration+`$`).without(`\s+in\s+\S+$`))},
	{"jq", stripped(form(`^(?P<status>PASS|FAIL):\s(?P<name>.+)`, "PASS", ""))},
	{"micropython_test", stripped(form(`^(?P<status>pass|FAIL|skip)\s+(?P<name>.+)`, "pass", "skip"))},
	{"googletest", stripped(form(`^.*\[\s*(?P<status>OK|FAILED)\s*\]\s(?P<name>.*)\s\(.*\)$`, "OK", ""))},
	{"doctest", doctestXML},
	{"gotest", stripped(form(`^--- (?P<status>PASS|FAIL|SKIP): (?P<name>.+) \(.+\)$`, "PASS", "SKIP"))},
	{"cargo", stripped(form(`^test\s+(?P<name>\S+)\s+\.\.\.\s+(?P<status>ok|FAILED)$`, "ok", ""))},

	// Java, PHP and Ruby
	{"maven", mavenBuilds},
	{"gradle_custom", gradle},
	{"ant", stripped(form(`^\[junit\]\s+\[(?P<status>PASS|FAIL|ERR)\]\s+(?P<name>.*)`, "PASS", ""))},
	{"phpunit", testdox},
	{"minitest", stripped(form(`^(?P<name>.+)\. .*=.*(?P<status>[.FE])`, ".", ""))},
	{"cucumber", stripped(form(`^(?P<name>.*) \.+(?P<status>[.F])`, ".", ""))},
	{"ruby_unit", stripped(form(`^(?:test: )?(?P<name>.+):\s+(?:(?P<status>\.)|(?P<status>[EFO])(?:[^\pL\pN_]|$))`, ".", "O"))},
	{"rspec_transformed_json", stripped(form(`^(?P<name>.+) - (?P<status>passed|failed)`, "passed", ""))},

	// JavaScript
	{"tap", stripped(form(`^(?P<status>ok|not ok) \d+ (?P<name>.+)`, "ok", ""))},
	{"jest", stripped(form(`^(?P<status>[✓✕○])\s(?P<name>.+?)`+duration+`$`, "✓", "○").renamed(strip))},
	{"jest_json", stripped(form(`^\[(?P<status>PASSED|FAILED)\]\s(?P<name>.+)`, passed, ""))},
	{"vitest", stripped(form(`^(?P<status>[✓×↓])\s(?P<name>.+?)(?:\s(?:\d+\s*m?s?|\[skipped\]))?$`, "✓", "↓"))},
	{"react_pdf carbon", verbatim(
		form(`^(?P<status>PASS|FAIL)\s(?P<name>.*)\s\(`+decimal+`(?:m|\s)?s\)`, "PASS", ""),
		form(`^(?P<status>PASS|FAIL)\s(?P<name>.*)`, "PASS", ""))},
	{"grommet", anywhere(
		failure(`(?m)^FAIL\s(?P<name>.*)`).renamed(strip).without(`\s\(`+decimal+`\s?m?s\)$`),
		form(`(?m)^(?P<status>PASS)\s(?P<name>.*)`, "PASS", "").renamed(strip).without(`\s\(`+decimal+`\s?m?s\)$`))},
	{"karma", karmaTree},
	{"calypso", jestTree},
	{"next", karmaSpecTree},
	{"next_cypress", cypress},
	{"highlightjs", mochaLastSuite},
	{"lighthouse_mocha", mochaTree},
	{"lighthouse", mochaJSONLines},
	{"prismjs", mochaJSON},
	{"quarto_cli", deno},

	// These record only failures, so their instances are fail_only.
	{"marked", verbatim(failure(`^\d+\)\s(?P<name>.*)`).renamed(strip))},
	{"p5js", mochaFailures},
	{"chart_js", rewritten(withoutEscapes, anywhere(failure(`(?m)Chrome\s`+decimal+inlineBlank+`\(.+?\)`+inlineBlank+`(?P<name>.*)FAILED$`)))},
	{"eslint", anywhere(failure(`\s{2}\d+\)(?P<name>(?s:.*?))\s+.*Error`).renamed(squeeze))},
	{"bpmn_js", anywhere(
		failure(`2KPhantomJS\s`+decimal+`\s\(Linux\s`+decimal+`\)\s(?P<name>.*)FAILED\n`),
		failure(`2KPhantomJS\s`+decimal+`\s\(Linux\sx86_64\)\s(?P<name>.*)FAILED\n`),
		failure(`Chrome\sHeadless\s.*\s\(Linux\sx86_64\)\s(?P<name>.*)FAILED\n`),
		failure(`HeadlessChrome\s`+decimal+`\s\(Linux\s`+decimal+`\)\s(?P<name>.*)FAILED\n`))},
	{"openlayers", anywhere(
		failure(`Chrome\sHeadless\s`+decimal+`\s\(Linux\s\S+\)\s(?P<name>.*)\sFAILED\n`).renamed(squeeze),
		failure(`Chrome\s`+decimal+`\s\(Linux\s\S+\)\s(?P<name>.*)FAILED\n`).renamed(squeeze),
		failure(`(?m)^\s{2}\d+\)(?P<name>(?s:.*?))Error:`).renamed(squeeze),
		failure(`(?m)^case\s(?P<name>.*):\smismatch`).renamed(squeeze))},
}
