package checker

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

var python = language{
	name: "Python", extensions: []string{".py", ".pyi"}, anywhere: true,
	manifests: []string{"pyproject.toml", "setup.py", "setup.cfg", "mypy.ini", ".mypy.ini", "pyrightconfig.json"},
}

var pyright = tool{
	name: "pyright", program: "pyright", language: &python, identity: pythonIdentity,
	settings: []string{"pyrightconfig.json"}, sections: map[string]string{"pyproject.toml": "[tool.pyright"},
	script: pyrightScript,
	read:   readPyright,
}

var mypy = tool{
	name: "mypy", program: "mypy", language: &python, identity: pythonIdentity,
	settings: []string{"mypy.ini", ".mypy.ini"}, sections: map[string]string{"pyproject.toml": "[tool.mypy", "setup.cfg": "[mypy"},
	script: mypyScript,
	read:   readMypy,
}

// pythonIdentity lists the installed packages, whose folders are named with their versions.
func pythonIdentity(j job) string {
	const packages = `import os, sys; print(sys.version, [sorted(os.listdir(d)) for d in sys.path if d.endswith("-packages") and os.path.isdir(d)])`
	return j.command() + " --version || exit\n" + shell.Join([]string{cmp.Or(j.python, "python3"), "-c", packages}) + `; echo "$MYPYPATH $PYTHONPATH"`
}

func (j job) pythonFlag(flag string) string {
	if j.python == "" {
		return ""
	}
	return " " + flag + " " + shell.Quote(j.python)
}

// thenOnChanged runs a second command on the changed modules that the first may have passed over, if there are any.
func (j job) thenOnChanged(first, second string, files *view, passedOver func(name string) bool) string {
	var names []string
	for _, name := range j.changed {
		if path.Ext(name) == ".py" && files.has(name) && passedOver(name) {
			names = append(names, "./"+relative(j.dir, name))
		}
	}
	if names == nil {
		return first
	}
	return "(" + first + "\n); first=$?\n" + second + " " + shell.Join(names) + "; second=$?\nexit $((first > second ? first : second))"
}

var pyrightNamesTargets = lazy.Regexp(`(?m)^\[tool\.pyright\].*\n(?:(?:[^\[\n].*)?\n)*?include\s*=|"include"\s*:`)

func (j job) settingsMatch(files *view, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(python.manifests, func(name string) bool { return pattern.MatchString(files.text(path.Join(j.dir, name))) })
}

func pyrightScript(j job, files *view) string {
	command, narrow := j.command()+" --outputjson"+j.pythonFlag("--pythonpath"), j.settingsMatch(files, pyrightNamesTargets())
	return j.thenOnChanged(command, command, files, func(string) bool { return narrow })
}

func readPyright(exitCode int, stdout, _ string) outcome {
	var o outcome
	reports := strings.Split("\n"+stdout, "\n{")[1:] // the launcher from PyPI may print a notice before each
	o.Halted = len(reports) == 0
	for i, text := range reports {
		var report struct {
			GeneralDiagnostics []struct {
				File, Severity, Message, Rule string
				Range                         struct{ Start struct{ Line, Character int } }
			}
			Summary struct{ FilesAnalyzed int }
		}
		err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&report)
		o.Halted = o.Halted || err != nil || i == 0 && report.Summary.FilesAnalyzed == 0
		reported := map[string]bool{}
		for _, d := range o.Diagnostics {
			reported[d.Path] = true
		}
		for _, found := range report.GeneralDiagnostics {
			message := strings.ReplaceAll(found.Message, "\u00a0", " ")
			d := newDiagnostic(found.File, found.Range.Start.Line+1, found.Range.Start.Character+1, found.Rule, message)
			d.Uninstalled = d.Code == "reportMissingImports" && !strings.Contains(message, `".`)
			if found.Severity == "error" && !reported[d.Path] {
				o.Diagnostics = append(o.Diagnostics, d)
			}
		}
	}
	return o.ended(exitCode, 1)
}

var mypyNamesTargets = lazy.Regexp(`(?m)^(\[tool\.mypy\]|\[mypy\]).*\n(?:(?:[^\[\n].*)?\n)*?(files|packages|modules)\s*=`)

func mypyScript(j job, files *view) string {
	command := j.command() + " --no-pretty --no-color-output --no-error-summary --hide-error-context --show-column-numbers" +
		" --show-error-codes --cache-dir=/dev/null" + j.pythonFlag("--python-executable")
	if !j.tool.isSetUp(files, j.dir) {
		command += " --check-untyped-defs --disable-error-code=import-untyped --disable-error-code=var-annotated"
	}
	alone := command + " --follow-imports=silent"
	if !j.settingsMatch(files, mypyNamesTargets()) {
		targets := mypyTargets(j, files)
		if len(targets) == 0 {
			return "true"
		}
		command += " " + shell.Join(targets)
	}
	// Folders without __init__.py can be read in two ways, and mypy stops if the first gives a file two names.
	whole := `said=$(` + command + `); code=$?
case $said in *'Source file found twice'* | *'Duplicate module named'*)
	MYPYPATH=src${MYPYPATH:+:$MYPYPATH} exec ` + command + ` --explicit-package-bases
esac
printf '%s\n' "$said"; exit $code`
	return j.thenOnChanged(whole, alone, files, func(name string) bool { return files.has(name + "i") }) // a stub hides its module
}

// mypyTargets are the project's packages and tests, and what lies beside the changed files.
// All of "." would often hold a broken example, or two scripts of one name, and either stops mypy.
func mypyTargets(j job, files *view) (targets []string) {
	folders := []string{j.dir, path.Join(j.dir, "src"), path.Join(j.dir, "tests"), path.Join(j.dir, "test")}
	for _, name := range j.changed {
		folders = append(folders, path.Dir(name))
	}
	for _, folder := range folders {
		for _, name := range files.list(folder) {
			if !python.isSource(name) && !files.hasAny(name, "__init__.py") {
				continue
			}
			for path.Dir(name) != j.dir && files.hasAny(path.Dir(name), "__init__.py") {
				name = path.Dir(name)
			}
			if path.Ext(name) != ".py" || !files.has(name+"i") { // a stub stands for its module
				targets = append(targets, "./"+relative(j.dir, name))
			}
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

var mypyLine = lazy.Regexp(`^(.+?):(?:(\d+):)?(?:(\d+):)?(?:\d+:\d+:)? error: (.*?)(?:  \[([a-z-]+)\])?\s*$`)

func readMypy(exitCode int, stdout, _ string) outcome {
	var o outcome
	for line := range strings.Lines(stdout) {
		if m := mypyLine().FindStringSubmatch(line); m != nil {
			d := newDiagnostic(m[1], number(m[2]), number(m[3]), m[5], m[4])
			d.Uninstalled = strings.HasPrefix(d.Code, "import")
			o.Diagnostics = append(o.Diagnostics, d)
		}
	}
	return o.ended(exitCode, 1)
}
