package cli_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// An outcome is what each command that holds some text must do. Any other command must only succeed.
type outcome struct {
	command string
	exit    int
	stdout  string // a regular expression
}

var jobPages = []struct {
	page     string
	prepare  string // a script of testdata/manual.txtar
	outcomes []outcome
}{
	{"README.md", "", []outcome{
		{"winnow pick", 0, `Winner: \S*agent-1`}, {"winnow batch", 0, `winner resolves 1`}, {"winnow reward", 0, `"reward": 1`}, {"winnow init", 0, `\.mcp\.json`},
	}},
	{"docs/pick.md", "", []outcome{
		{"winnow pick", 0, `Winner: \S*agent-1`}, {"--apply", 0, `Applied, not committed: shop/cart.py, tests/test_bug.py`},
	}},
	{"docs/batch.md", "", []outcome{{"--grade", 0, `winner resolves 1`}, {"winnow score", 0, `consensus +1`}}},
	{"docs/training.md", "harbor.sh", []outcome{{"--check", 0, `"ok":true`}, {"task.json --repo", 0, `"reward": 1`}}},
	{"docs/gates.md", "mistake.sh", []outcome{{"lint --since", 3, ``}, {"main --preset ci --checker", 3, `mypy.*with_tax`}}},
	{"docs/navigate.md", "", []outcome{
		{" total", 0, `cart.py`}, {"winnow search", 0, `def total`}, {"winnow check-patch", 0, `tests/test_cart.py`},
	}},
}

// notRun starts the commands that build winnow from another clone, which would compile it all again.
var notRun = []string{`git clone --depth 1 "${{ vars.WINNOW_SOURCE }}"`, `go -C "$RUNNER_TEMP/winnow" install`}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")
	ciStep    = regexp.MustCompile(`(?m)\brun: (.*)`)
)

// TestThePagesCommandsWork follows each page from top to bottom. It runs blocks of sh and Python, and the steps of a CI
// recipe. It saves a block whose fence names a file, and compares a block of text with what was last printed.
func TestThePagesCommandsWork(t *testing.T) {
	t.Setenv("PATH", pathWithPython()+string(os.PathListSeparator)+testkit.Installed(t, "linters/bin"))
	if exec.Command("python3", "-c", "import pytest").Run() != nil {
		testkit.Missing(t, "pytest")
	}
	for _, job := range jobPages {
		t.Run(filepath.Base(job.page), func(t *testing.T) {
			page, err := os.ReadFile(filepath.Join(winnowClone(t), job.page))
			if err != nil {
				t.Fatal(err)
			}
			r := newReader(t, string(page), job.prepare)
			r.outcomes = job.outcomes
			for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
				r.follow(block[1], block[2], block[3])
			}
			for _, o := range job.outcomes {
				if !slices.ContainsFunc(r.typed, func(command string) bool { return strings.Contains(command, o.command) }) {
					t.Errorf("no command holds %q", o.command)
				}
			}
		})
	}
}

func winnowClone(t testing.TB) string {
	dir, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// A reader has a project with agents' worktrees, and a benchmark's files.
type reader struct {
	*testing.T
	home, checkout string
	env            []string
	outcomes       []outcome
	typed          []string
	printed        string
}

func newReader(t *testing.T, page, prepare string) *reader {
	archive, err := os.ReadFile("testdata/manual.txtar")
	home := t.TempDir()
	if err := errors.Join(err, os.CopyFS(home, testkit.Tree(string(archive)))); err != nil {
		t.Fatal(err)
	}
	r := &reader{T: t, home: home, checkout: filepath.Join(home, "shop")}
	if strings.Contains(page, "--checker") {
		testkit.Need(t, "mypy")
	}
	if strings.Contains(page, "--engine podman") {
		r.makeImage() // this sets variables, so the page cannot run beside others
	} else {
		t.Parallel()
	}
	r.env = append(git.Identity("test"), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "WINNOW_CACHE_DIR="+t.TempDir(), "WINNOW_STATE_DIR="+t.TempDir(),
		"PATH="+filepath.Join(home, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"),
		"PYTHONPATH="+filepath.Join(winnowClone(t), "cmd/winnow/python"), "PYTHONDONTWRITEBYTECODE=1",
		"CI_MERGE_REQUEST_DIFF_BASE_SHA=main", "GITHUB_BASE_REF=main")
	r.run("sh -e ../build.sh")
	if prepare != "" {
		r.run("sh -e ../" + prepare)
	}
	return r
}

func (r *reader) makeImage() {
	testkit.UsePodman(r)
	repo := filepath.Join(r.home, "image")
	testkit.Git(r, repo, "init", "-q")
	testkit.Git(r, repo, "add", "-A")
	testkit.Git(r, repo, "commit", "-qm", "base")
	testkit.ImportImage(r, "localhost/calc", testkit.RootArchive(r, repo, testkit.LayerPrograms))
	const rows = "verified/test.jsonl"
	row, err := os.ReadFile(filepath.Join(r.checkout, rows))
	if err != nil {
		r.Fatal(err)
	}
	testkit.WriteFiles(r, r.checkout, map[string]string{rows: strings.Replace(string(row), "BASE", testkit.Git(r, repo, "rev-parse", "HEAD"), 1)})
}

func (r *reader) follow(language, file, text string) {
	switch {
	case file != "":
		testkit.WriteFiles(r, r.checkout, map[string]string{file: text})
	case language == "sh":
		// Harbor's paths are absolute.
		text = strings.NewReplacer("/tests/", "../tests/", "/testbed", "../testbed", "/logs/", "../logs/").Replace(text)
		script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
		if err != nil {
			r.Fatal(err)
		}
		for _, statement := range script.Stmts {
			r.run(text[statement.Pos().Offset():statement.End().Offset()])
		}
	case language == "python":
		r.run("python3 -c " + shell.Quote(text))
	case language == "yaml":
		for _, step := range ciStep.FindAllStringSubmatch(text, -1) {
			r.run(step[1])
		}
	case language == "text":
		shown, cut := strings.CutSuffix(text, "...\n")
		if r.printed != shown && (!cut || !strings.HasPrefix(r.printed, shown)) {
			r.Errorf("the page shows\n%s\nbut the output is\n%s", text, r.printed)
		}
	default:
		r.Errorf("a block of %q cannot be tested:\n%s", language, text)
	}
}

func (r *reader) run(command string) {
	if slices.ContainsFunc(notRun, func(start string) bool { return strings.HasPrefix(command, start) }) {
		return
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.checkout, append(os.Environ(), r.env...), &stdout, &stderr
	if strings.HasPrefix(command, "go ") { // with the real HOME, for Go's caches
		cmd.Dir, cmd.Env = winnowClone(r), append(os.Environ(), "GOBIN="+filepath.Join(r.home, "bin"))
	}
	err := cmd.Run()
	r.typed, r.printed = append(r.typed, command), stdout.String()
	r.Logf("$ %s\n%s%s", command, &stderr, &stdout)
	exit := 0
	for _, o := range r.outcomes {
		if strings.Contains(command, o.command) {
			exit = o.exit
			if !regexp.MustCompile(o.stdout).MatchString(r.printed) {
				r.Errorf("that does not match %s", o.stdout)
			}
		}
	}
	if cmd.ProcessState.ExitCode() != exit {
		r.Fatalf("that should exit %d: %v", exit, err)
	}
}
