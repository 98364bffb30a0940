package project

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/patchwinnow/winnow/internal/shell"
)

func findGo(_ context.Context, f folder) *Suite {
	from := f.first("go.work", "go.mod")
	if from == "" || f.testFile(func(name string) bool { return strings.HasSuffix(name, "_test.go") }) == "" {
		return nil
	}
	var packages []string
	// In a workspace, ./... stops at each module's edge.
	work, err := modfile.ParseWork("go.work", f.read("go.work"), nil)
	f.note("go.work", err)
	if err == nil {
		for _, use := range work.Use {
			if fs.ValidPath(path.Clean(use.Path)) {
				packages = append(packages, "./"+path.Join(use.Path, "..."))
			}
		}
	}
	if packages == nil {
		packages = []string{"./..."}
	}
	return f.needing("go", &Suite{Command: "go test " + shell.Join(packages), From: from})
}

// findCargo, like the other finders, has the runner go on after a failure: a red test at the base must not hide the rest.
func findCargo(_ context.Context, f folder) *Suite {
	if f.first("Cargo.toml") == "" {
		return nil
	}
	command := "cargo test --no-fail-fast"
	if f.setting("Cargo.toml", "workspace", "members") != nil && f.setting("Cargo.toml", "workspace", "default-members") == nil {
		command += " --workspace"
	}
	return f.needing("cargo", &Suite{Command: command, From: "Cargo.toml"})
}

func findMaven(_ context.Context, f folder) *Suite {
	if f.first("pom.xml") == "" {
		return nil
	}
	s := &Suite{Command: "--batch-mode --fail-at-end test", From: "pom.xml"}
	return f.wrapped(s, "mvn", "mvnw", ".mvn/wrapper/maven-wrapper.properties")
}

func findGradle(_ context.Context, f folder) *Suite {
	from := f.first("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	if from == "" {
		return nil
	}
	// Without cleanTest, an ignored build folder can make the tests up to date, and no report is written.
	s := &Suite{Command: "--no-daemon --continue cleanTest test", From: from, Report: "junit:**/build/test-results/**/*.xml"}
	return f.wrapped(s, "gradle", "gradlew", "gradle/wrapper/gradle-wrapper.jar")
}

// wrapped puts the project's wrapper script before a suite's arguments, or the program if the wrapper lacks its support.
func (f folder) wrapped(s *Suite, program, wrapper, support string) *Suite {
	info, err := fs.Stat(f.base, path.Join(f.dir, wrapper))
	switch {
	case err != nil || f.first(support) == "":
		s.Command = program + " " + s.Command
		return f.needing(program, s)
	case info.Mode()&0o100 == 0: // as when it was committed on Windows
		s.Command = "sh " + wrapper + " " + s.Command
	default:
		s.Command = "./" + wrapper + " " + s.Command
	}
	return s
}

func findMake(f folder) *Suite {
	from := f.first("GNUmakefile", "makefile", "Makefile")
	asked := func(s *shell.Script) bool { return s.Origin == shell.InRecipe && !s.Unasked && s.Text != "" }
	for _, target := range []string{"test", "tests", "check"} {
		plan := shell.Follow("make "+target, f.base, f.checkout, asked)
		if slices.ContainsFunc(plan.Scripts, asked) {
			return f.needing("make", &Suite{Command: "make " + target, From: from})
		}
	}
	return nil
}
