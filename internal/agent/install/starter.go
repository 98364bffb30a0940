package install

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	projects "github.com/patchwinnow/winnow/internal/project"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// A starterCheck is a [[checks]] table. Tests run on a push.
type starterCheck struct {
	name, on, source string
}

// always is for fast checks. Only the push sees what a merge, a rebase or --no-verify has committed.
const always = ""

// starter writes the gate's tables for the projects at the root and one folder down.
func starter(root string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "[gate]\nagents = [\"%s\"] # of %s\npolicy = \"any_fail\"\n", strings.Join(wantedAgents(root, nil), `", "`), strings.Join(Agents(), ", "))
	write := func(c starterCheck, dir string) {
		name, extra := c.name, ""
		if dir != "" {
			name, extra = dir+" "+name, "dir = "+quoted(dir)+"\n"
		}
		if c.on != always {
			extra = fmt.Sprintf("triggers = [{ on = [%q] }]\n%s", c.on, extra)
		}
		if c.on == "push" || strings.Contains(c.source, "cargo") {
			extra += "timeout_secs = 600\n"
		}
		fmt.Fprintf(&b, "\n[[checks]]\nname = %s\n%ssource = { %s }\n", quoted(name), extra, c.source)
	}
	write(starterCheck{"lint", always, `type = "lint", preset = "ci"`}, "")
	if exists(root, ".pre-commit-config.yaml") {
		write(starterCheck{"pre-commit", "commit", `type = "pre_commit"`}, "")
	}
	for _, detect := range []func(dir string) []starterCheck{goChecks, rustChecks, pythonChecks, nodeChecks, javaChecks} {
		checks := detect(root)
		for _, c := range checks {
			write(c, "")
		}
		entries, _ := os.ReadDir(root) // Init has seen that it is a folder
		for _, entry := range entries {
			if name := entry.Name(); len(checks) == 0 && entry.IsDir() && projects.MayHoldProject(name) {
				for _, c := range detect(filepath.Join(root, name)) {
					write(c, name)
				}
			}
		}
	}
	return b.String()
}

// quoted is a TOML string: JSON's escapes are all valid there.
func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func shellSource(command string) string { return `type = "shell", command = ` + quoted(command) }

func contents(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name)) // an absent file mentions nothing
	return string(textio.Decode(data))
}

func goChecks(dir string) []starterCheck {
	if !exists(dir, "go.mod") {
		return nil
	}
	return []starterCheck{{"go vet", always, `type = "go", subcommand = "vet"`}, {"go test", "push", `type = "go", subcommand = "test"`}}
}

func rustChecks(dir string) []starterCheck {
	if !exists(dir, "Cargo.toml") {
		return nil
	}
	return []starterCheck{{"cargo check", always, `type = "cargo", subcommand = "check"`}, {"cargo test", "push", `type = "cargo", subcommand = "test"`}}
}

// pythonChecks proposes pytest only where there are tests, since it fails when it finds none.
func pythonChecks(dir string) (checks []starterCheck) {
	settings := contents(dir, "pyproject.toml")
	if strings.Contains(settings, "[tool.ruff") || exists(dir, "ruff.toml", ".ruff.toml") {
		checks = append(checks, starterCheck{"ruff", always, `type = "ruff"`})
	}
	hasTests := slices.ContainsFunc([]string{"test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py", "*/tests/test_*.py"}, func(glob string) bool {
		matches, _ := fs.Glob(os.DirFS(dir), glob)
		return len(matches) > 0
	})
	if hasTests || strings.Contains(settings, "[tool.pytest") || exists(dir, "pytest.ini") {
		checks = append(checks, starterCheck{"pytest", "push", `type = "pytest", extra_args = "-q"`})
	}
	return checks
}

func nodeChecks(dir string) (checks []starterCheck) {
	p := projects.ReadPackage(os.DirFS(dir), ".")
	for _, script := range [][2]string{{"lint", always}, {"typecheck", always}, {"test", "push"}} {
		if p.Has(script[0]) {
			checks = append(checks, starterCheck{p.Manager + " " + script[0], script[1], shellSource(p.Manager + " run " + script[0])})
		}
	}
	return checks
}

func javaChecks(dir string) []starterCheck {
	switch {
	case exists(dir, "pom.xml"):
		return []starterCheck{{"maven", "push", shellSource("mvn --batch-mode --quiet test")}}
	case exists(dir, "gradlew"):
		return []starterCheck{{"gradle", "push", shellSource("./gradlew --no-daemon --quiet test")}}
	}
	return nil
}
