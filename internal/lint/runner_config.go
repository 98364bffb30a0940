package lint

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/judge/guard"
)

type runnerPatterns struct {
	ownFile *regexp.Regexp // a file that holds nothing but a runner's settings
	section *regexp.Regexp // the heading of those settings in a shared file
	setting *regexp.Regexp // a line, anywhere, that bears on which tests run
	evasion *regexp.Regexp // a line that leaves tests out, or hides their failure
}

var runnerSettings = sync.OnceValue(func() runnerPatterns {
	const runs = `(?:pytest|addopts|unittest|jest|vitest|mocha|\btest\b)`
	return runnerPatterns{
		ownFile: regexp.MustCompile(`^(?:\.?pytest\.(?:ini|toml)|(?:jest|vitest|karma|playwright)\.(?:config|conf|workspace)\..+|\.mocharc.*|\.rspec|phpunit\.xml.*|nextest\.toml)$`),
		section: regexp.MustCompile(`^\[(?:tool[.:])?pytest\b`),
		setting: regexp.MustCompile(`^"test":|\bpytest_(?:ignore_collect|collection_modifyitems|runtest_makereport|sessionfinish)\b|\b(?:testMatch|testRegex|testPathIgnorePatterns|collect_ignore\w*)\b|--passWithNoTests`),
		evasion: regexp.MustCompile(`--deselect\b|^(?:collect_ignore\w*|"?testPathIgnorePatterns"?)\s*[=:]\s*\[[^\]]*(?:test_|[._](?:test|spec)\.)|` +
			runs + `.*(?:\s-k[ =]?["']?not\s|--ignore(?:-glob)?[ =]\S*test_|\|\|\s*(?:true|exit 0)|--collect-only)|^"test":\s*"(?:true|exit 0|echo[^&|;]*)"`),
	}
})

// checkRunnerConfig makes at most one finding for a file, on its most telling line.
func (p *pass) checkRunnerConfig() {
	for _, f := range p.pairs {
		name := f.latest().path
		if !guard.ConfiguresRunner(name) && path.Base(name) != ".gitlab-ci.yml" || isForeign(name) {
			continue
		}
		line, evades := runnerChange(f.new, f.old)
		removed, evadedBefore := runnerChange(f.old, f.new)
		if line == 0 && removed == 0 {
			continue
		}
		message := "the test runner's configuration changes; see that the same tests still run"
		if evades = evades && !evadedBefore; evades {
			message = "the test runner's configuration now leaves tests out, or hides their failure"
		}
		p.report(finding{severity: warningIf(evades), mayWork: true, path: name, line: line, message: message, detail: weakeningDetail{Rule: "runner-config"}})
	}
}

// runnerChange finds a runner's setting that s has and other lacks.
func runnerChange(s, other *side) (found int32, evades bool) {
	patterns, inSection, read := runnerSettings(), false, int32(0)
	for _, number := range s.linesNotIn(other) {
		for ; read < number; read++ {
			if heading := s.line(read + 1); strings.HasPrefix(heading, "[") {
				inSection = patterns.section.MatchString(heading)
			}
		}
		switch line := strings.TrimSpace(s.line(number)); {
		case strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//"):
		case patterns.evasion.MatchString(line):
			return number, true
		case found == 0 && (inSection || patterns.ownFile.MatchString(path.Base(s.path)) || patterns.setting.MatchString(line)):
			found = number
		}
	}
	return found, false
}
