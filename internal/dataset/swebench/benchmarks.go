package swebench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// row has the columns of every benchmark.
type row struct {
	Instance
	TimeoutText text   `json:"eval_timeout"` // a table's cell holds it as text
	Patch       string `json:"patch"`
	DockerImage string `json:"docker_image"`
	ImageName   string `json:"image_name"`
	Assets      nested[struct {
		Patch     []any `json:"patch"`
		TestPatch []any `json:"test_patch"`
	}] `json:"image_assets"`

	// SWE-bench Pro
	DockerhubTag  string          `json:"dockerhub_tag"`
	SelectedTests json.RawMessage `json:"selected_test_files_to_run"`

	// SWE-rebench
	Install nested[struct {
		Install      commands `json:"install"`
		EvalCommands commands `json:"eval_commands"`
		TestCmd      commands `json:"test_cmd"`
		LogParser    string   `json:"log_parser"`
	}] `json:"install_config"`

	// SWE-bench-Live
	RebuildCmds commands `json:"rebuild_cmds"`
	TestCmds    commands `json:"test_cmds"`
	PrintCmds   commands `json:"print_cmds"`

	// Multi-SWE-bench
	Org      string                       `json:"org"`
	Number   text                         `json:"number"`
	Base     nested[struct{ SHA string }] `json:"base"`
	FixPatch string                       `json:"fix_patch"`
	F2P      testSet                      `json:"f2p_tests"`
	S2P      testSet                      `json:"s2p_tests"`
	N2P      testSet                      `json:"n2p_tests"`
	P2P      testSet                      `json:"p2p_tests"`

	// R2E-Gym
	RepoName string `json:"repo_name"`
	Commit   nested[struct {
		Old string `json:"old_commit_hash"`
	}] `json:"parsed_commit_content"`
	ExpectedOutput nested[map[string]string] `json:"expected_output_json"`
}

// testbed is the repository's folder in SWE-bench's images.
const testbed = "/testbed"

// seconds fit a time.Duration. 1.200 is left out, since a spreadsheet may mean 1200 by it.
var seconds = lazy.Regexp(`^\d{1,9}(\.(\d\d?|\d{4,}))?$`)

type testSet = nested[map[string]any]

// benchmarks are known by their columns; the first that fits puts a row in SWE-bench's terms.
var benchmarks = []struct {
	fits func(*row) bool
	read func(*row)
}{
	{func(r *row) bool { return r.Org != "" && r.Number != "" }, (*row).multiSWE},
	{func(r *row) bool { return r.ExpectedOutput.given || r.Commit.given }, (*row).r2eGym},
	{func(r *row) bool { return r.DockerhubTag != "" || r.SelectedTests != nil }, (*row).pro},
	{func(r *row) bool { return r.Install.given }, (*row).rebench},
	{func(r *row) bool { return len(r.TestCmds) > 0 }, (*row).live},
	{func(r *row) bool {
		return strings.Contains(r.ImageName, "swesmith") || r.BaseCommit == "" && len(r.FailToPass) > 0
	}, (*row).smith},
	{func(r *row) bool { return slices.Contains(gymRepos, r.Repo) }, (*row).gym},
	{func(*row) bool { return true }, (*row).sweBench},
}

func (r *row) decode(record textio.Record) error {
	if err := json.Unmarshal(record.JSON, r); err != nil {
		return err
	}
	if r.TimeoutText != "" && !seconds().MatchString(string(r.TimeoutText)) {
		return fmt.Errorf("eval_timeout is %.40q, and must be a plain number of seconds, such as 1800", r.TimeoutText)
	}
	r.Timeout, _ = strconv.ParseFloat(string(r.TimeoutText), 64) // 0 if there is none
	own := r.Instance
	r.ID, r.Reference, r.Image = cmp.Or(r.ID, record.Key), r.Patch, cmp.Or(r.Image, r.DockerImage, r.ImageName)
	for _, benchmark := range benchmarks {
		if benchmark.fits(r) {
			benchmark.read(r)
			break
		}
	}
	if own.EvalScript != "" { // the way to grade a row of any benchmark
		r.EvalScript, r.LogParser, r.Lacks = own.EvalScript, cmp.Or(own.LogParser, r.LogParser), ""
		r.EvalType = cmp.Or(own.EvalType, r.EvalType)
	}
	if assets := r.Assets.value; len(assets.Patch)+len(assets.TestPatch) > 0 {
		r.Lacks = "its tests need the binary files in image_assets, which winnow does not download: " +
			"have the eval_script put them in place, and empty that column"
	}
	r.Image, r.WorkDir = cmp.Or(own.Image, r.Image), cmp.Or(r.WorkDir, testbed)
	r.LogParser = harness.Parser(r.LogParser, r.ID, string(r.Version))
	if r.ID == "" || r.Repo == "" || r.BaseCommit == "" {
		return errors.New("an instance needs instance_id, repo and base_commit")
	}
	return nil
}

// nameImage gives a row without an image SWE-bench's naming, in which "__" is spelt another way.
func (r *row) nameImage(owner, underscores string) {
	r.Image = cmp.Or(r.Image, owner+"/sweb.eval.x86_64."+strings.ReplaceAll(strings.ToLower(r.ID), "__", underscores)+":latest")
}

const supply = ": add eval_script and log_parser to the row, or give a grade_cmd in --envs"

// classicParsers are for copies of SWE-bench from before its rows named an image and a parser.
var classicParsers = map[string]string{
	"astropy/astropy": "astropy", "django/django": "django", "marshmallow-code/marshmallow": "marshmallow",
	"matplotlib/matplotlib": "matplotlib", "mwaskom/seaborn": "seaborn", "pallets/flask": "flask", "psf/requests": "requests",
	"pvlib/pvlib-python": "pvlib", "pydata/xarray": "xarray", "pydicom/pydicom": "pydicom", "pylint-dev/astroid": "astroid",
	"pylint-dev/pylint": "pylint", "pytest-dev/pytest": "pytest", "pyvista/pyvista": "pyvista",
	"scikit-learn/scikit-learn": "scikit", "sphinx-doc/sphinx": "sphinx", "sqlfluff/sqlfluff": "sqlfluff", "sympy/sympy": "sympy",
}

func (r *row) sweBench() {
	if parser := classicParsers[r.Repo]; parser != "" {
		r.nameImage("swebench", "_1776_")
		r.LogParser = cmp.Or(r.LogParser, "parse_log_"+parser)
	}
}

// gymRepos tell SWE-Gym's rows, which have the very columns of an old SWE-bench.
var gymRepos = []string{
	"bokeh/bokeh", "conan-io/conan", "dask/dask", "facebookresearch/hydra", "getmoto/moto", "iterative/dvc",
	"modin-project/modin", "pandas-dev/pandas", "Project-MONAI/MONAI", "pydantic/pydantic", "python/mypy",
}

func (r *row) gym() {
	r.nameImage("xingyaoww", "_s_")
	r.Lacks = "SWE-Gym keeps its test commands in its fork of the harness" + supply
}

func (r *row) pro() {
	if r.DockerhubTag != "" {
		r.Image = "jefzda/sweap-images:" + r.DockerhubTag
	}
	r.WorkDir = cmp.Or(r.WorkDir, "/app")
	r.Lacks = "SWE-bench Pro keeps run_script.sh and parser.py in its repository's run_scripts folder" + supply
}

// smith's bug is on a branch that is named by the id. Its patch makes the bug, and its base_commit is without it.
func (r *row) smith() {
	r.BaseCommit, r.Reference = r.ID, ""
	r.Lacks = "SWE-smith keeps its test commands and parsers in its package, and the branch lacks the failing tests" +
		": add eval_script and log_parser to the row"
}

func (r *row) multiSWE() {
	r.Repo = strings.TrimPrefix(r.Repo, r.Org+"/")
	r.ID = cmp.Or(r.ID, predictions.PullRequestID(r.Org, r.Repo, string(r.Number)))
	r.Image = cmp.Or(r.Image, strings.ToLower(fmt.Sprintf("mswebench/%s_m_%s:pr-%s", r.Org, r.Repo, strings.TrimSuffix(string(r.Number), ".0"))))
	r.WorkDir, r.Repo = cmp.Or(r.WorkDir, "/home/"+r.Repo), r.Org+"/"+r.Repo
	r.BaseCommit, r.Reference = cmp.Or(r.BaseCommit, r.Base.value.SHA), cmp.Or(r.Reference, r.FixPatch)
	if len(r.FailToPass) == 0 {
		r.FailToPass, r.PassToPass = testsOf(r.F2P, r.S2P, r.N2P), testsOf(r.P2P)
	}
	r.Lacks = "Multi-SWE-bench keeps a log parser for each repository in its package" + supply
}

func testsOf(sets ...testSet) (tests names) {
	for _, set := range sets {
		maps.DeleteFunc(set.value, func(_ string, result any) bool { return result == nil }) // Parquet has every row's keys in each
		tests = append(tests, slices.Sorted(maps.Keys(set.value))...)
	}
	return tests
}
