package swebench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/shell"
)

// These benchmarks' rows hold commands, from which we write the script that their harnesses would run.

var rebenchParsers = map[string]string{
	"parse_log_pytest": "parse_log_pytest", "parse_log_pytest_options": "parse_log_pytest_options",
	"parse_log_pytest_v2": "parse_log_pytest_v2_rebench",
}

func (r *row) rebench() {
	r.nameImage("swerebench", "_1776_")
	config := r.Install.value
	r.EvalType, r.LogParser = harness.Rebench, rebenchParsers[config.LogParser]
	if r.LogParser == "" || len(config.TestCmd) == 0 {
		r.Lacks = fmt.Sprintf("install_config needs a test_cmd and a pytest log_parser, and has the parser %.40q", config.LogParser) + supply
		return
	}
	layTests, files := r.layTests()
	files = slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(notTests, func(ending string) bool { return strings.HasSuffix(file, ending) })
	})
	activate := []string{"source /opt/miniconda3/bin/activate", "conda activate testbed"}
	r.EvalScript = harness.Compose(
		slices.Concat(activate, config.EvalCommands, []string{"cd " + shell.Quote(cmp.Or(r.WorkDir, testbed))}, activate, config.Install, layTests),
		withFiles(strings.Join(config.TestCmd, "\n"), files))
}

// notTests are the endings of files that SWE-rebench does not name on the command line.
var notTests = strings.Fields(".json .png csv .txt .md .jpg .jpeg .pkl .yml .yaml .toml")

func (r *row) live() {
	r.nameImage("starryzhang", "_1776_")
	r.EvalType, r.Timeout = harness.Live, cmp.Or(r.Timeout, 150*60)
	if !strings.EqualFold(strings.TrimSpace(r.LogParser), "pytest") {
		r.LogParser, r.Lacks = "", "its log_parser is a Python program, which winnow does not run"+supply
		return
	}
	r.LogParser = "parse_log_pytest"
	layTests, _ := r.layTests()
	// Its harness types the commands into one interactive shell, whose start-up files set the PATH.
	r.EvalScript = harness.Compose(layTests, "bash -ic "+shell.Quote(strings.Join(slices.Concat(r.RebuildCmds, r.TestCmds, r.PrintCmds), "\n")))
}

func (r *row) r2eGym() {
	r.ID, r.Repo, r.BaseCommit = cmp.Or(r.ID, r.Image), cmp.Or(r.Repo, r.RepoName), cmp.Or(r.BaseCommit, r.Commit.value.Old, "HEAD")
	r.EvalType, r.LogParser, r.Timeout = harness.Exact, "parse_log_pytest_r2e", cmp.Or(r.Timeout, 300)
	r.Expected = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.ExpectedOutput.value)) {
		r.Expected[harness.ExpectedName(name)] = r.ExpectedOutput.value[name]
	}
	if len(r.Expected) == 0 {
		r.Lacks = "the instance has no expected_output_json"
	}
	r.EvalScript = harness.Compose([]string{
		`export PATH="$PWD/.venv/bin:/root/.local/bin:$PATH"`, "uv pip install chardet",
		"find . /r2e_tests -name '*.pyc' -delete", "rm -rf r2e_tests", "ln -s /r2e_tests r2e_tests",
	}, "bash run_tests.sh")
}

// layTests gives the commands that undo a candidate's edits to the test patch's files and apply it, and the files that it leaves.
func (r *row) layTests() (script, files []string) {
	changes, _, err := gitdiff.Parse(strings.NewReader(r.TestPatch))
	if err != nil || len(changes) == 0 {
		r.Lacks = "its test_patch is missing, or is not a git diff"
		return nil, nil
	}
	var old []string
	for _, change := range changes {
		if !change.IsNew {
			old = append(old, change.OldName)
		}
		if !change.IsDelete {
			files = append(files, change.NewName)
		}
	}
	if len(old) > 0 {
		script = append(script, withFiles("git checkout "+shell.Quote(r.BaseCommit)+" --", old))
	}
	end := "END_OF_PATCH"
	for strings.Contains(r.TestPatch, end) {
		end += end
	}
	return append(script, "git apply -v - <<'"+end+"'\n"+r.TestPatch+"\n"+end), files
}

func withFiles(command string, files []string) string {
	words := []string{command}
	for _, file := range files {
		words = append(words, shell.Quote(file))
	}
	return strings.Join(words, " ")
}
