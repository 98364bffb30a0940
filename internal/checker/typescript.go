package checker

import (
	"path"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var typescript = language{
	name: "TypeScript", extensions: []string{".ts", ".tsx", ".mts", ".cts"}, manifests: []string{"tsconfig.json"},
}

var tsc = tool{
	name: "tsc", program: "tsc", language: &typescript, settings: []string{"tsconfig.json"},
	identity: func(j job) string {
		lines := []string{j.command() + " --version || exit"}
		for dir := range upwards(j.dir) {
			modules := strings.Repeat("../", depth(j.dir)-depth(dir)) + "node_modules"
			lines = append(lines, "(cd "+modules+" && cksum */package.json @*/*/package.json) 2>/dev/null")
		}
		return strings.Join(append(lines, "true"), "\n")
	},
	script: func(j job, files *view) string {
		mode := " --noEmit --project ."
		// Only a build follows references. What it writes stays in the sandbox.
		if tsReferences().MatchString(files.text(path.Join(j.dir, "tsconfig.json"))) {
			mode = " --build --force"
		}
		return j.command() + mode + " --pretty false --listFiles"
	},
	read: readTSC,
}

var (
	tsReferences = lazy.Regexp(`"references"\s*:\s*\[\s*[^\]\s]`)
	tsLine       = lazy.Regexp(`^(?:(\S.*?)\((\d+),(\d+)\): )?error (TS\d+): (.*)`)
	tsSyntax     = lazy.Regexp(`^TS1[01]\d\d$`)
	tsPackage    = lazy.Regexp(`^(Cannot find module|Could not find a declaration file for module) '[^.]`)
)

func readTSC(exitCode int, stdout, _ string) outcome {
	var o outcome
	badSettings, checkedTypes := false, false
	for line := range strings.Lines(stdout) {
		if m := tsLine().FindStringSubmatch(line); m != nil {
			d := newDiagnostic(m[1], number(m[2]), number(m[3]), m[4], m[5])
			d.Hides, d.Uninstalled = tsSyntax().MatchString(d.Code), tsPackage().MatchString(d.Message)
			inSource := d.Path != "" && path.Ext(d.Path) != ".json"
			badSettings, checkedTypes = badSettings || !inSource, checkedTypes || inSource && !d.Hides
			o.Diagnostics = append(o.Diagnostics, d)
		} else if strings.HasPrefix(line, " ") {
			o.explain(line)
		} else if strings.HasPrefix(line, "/") {
			o.checked = append(o.checked, strings.TrimSpace(line))
		}
	}
	// Some faults in its settings keep it from checking types, and it does not say which.
	o.Halted = badSettings && !checkedTypes || len(o.checked) == 0
	return o.ended(exitCode, 1, 2)
}
