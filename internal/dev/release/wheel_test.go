package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

const scoring = `
import importlib.resources, json, sys
import winnow, winnow.trl, winnow.verl

assert importlib.resources.files("winnow").joinpath("py.typed").is_file()
tasks, predictions, envs, repos = sys.argv[1:]
with winnow.Client(tasks=tasks, envs=envs, repos=repos) as client:
    for row in map(json.loads, open(predictions)):
        print(row["model_name_or_path"], client.score(row["instance_id"], row["model_patch"]).status)
`

// tryWheel never activates the environment, and puts a broken winnow on PATH that the client must pass over.
func tryWheel(t *testing.T, wheel string) {
	python, dir := testkit.Need(t, "python3"), t.TempDir()
	if exec.Command(python, "-m", "venv", filepath.Join(dir, "venv")).Run() != nil {
		testkit.Missing(t, "Python's venv")
	}
	testkit.WriteFiles(t, dir, map[string]string{"other/winnow": "#!/bin/sh\nexit 9\n"})
	b := testkit.NewBenchmark(t, 1, "")
	score := func(setting string) {
		t.Helper()
		out := testkit.Output(t, dir, "sh", "-c", `PATH=$PWD/other:$PATH WINNOW_CACHE_DIR=$PWD/cache `+setting+` venv/bin/python "$@"`, "sh",
			"-c", scoring, b.Instances, b.Predictions, b.Envs, b.Repos)
		contains(t, "the scores", out, "fix passed\n", "wrong failed\n", "prose failed\n")
	}
	install := []string{"venv/bin/pip", "install", "--quiet", "--no-index", "--disable-pip-version-check", wheel}
	testkit.Output(t, dir, append(install, "--target", "target")...)
	score("PYTHONPATH=$PWD/target")
	testkit.Output(t, dir, install...)
	score("PYTHONPATH=")
	contains(t, "the command", testkit.Output(t, dir, "venv/bin/winnow", "reward", "--help"), "--serve")
}

func TestGoVersionsBecomePythonVersions(t *testing.T) {
	for given, want := range map[string]string{
		"v1.2.3":                             "1.2.3",
		"v1.2.3+dirty":                       "1.2.3+dirty",
		"v1.2.3-beta.2":                      "1.2.3b2",
		"v0.0.0-20260102030405-012345678901": "0.0.0.dev20260102030405+g012345678901",
		"v1.2.4-0.20260102030405-abcdef012345+dirty": "1.2.4.dev20260102030405+gabcdef012345.dirty",
		"v1.2.3-rc1.0.20260102030405-abcdef012345":   "1.2.3rc1.post0.dev20260102030405+gabcdef012345",
		"v1.2.3-nightly": "",
	} {
		if got, err := pythonVersion(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%s became %q, %v; want %q", given, got, err, want)
		}
	}
}
