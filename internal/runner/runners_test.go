package runner

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the expected results, checking exit statuses against uninstrumented runs")

// TestRealRunners plays the stories in testdata/runners. Each is a project, and above it a
// "needs" line and paragraphs of: comments, "$ command", "> option value" lines, the expected report.
func TestRealRunners(t *testing.T) {
	stories, err := filepath.Glob("testdata/runners/*.txtar")
	if err != nil || len(stories) == 0 {
		t.Fatal("no stories", err)
	}
	for _, story := range stories {
		t.Run(strings.TrimSuffix(filepath.Base(story), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive := readArchive(t, story)
			paragraphs := strings.Split(strings.TrimSpace(string(archive.Comment)), "\n\n")
			p := newProject(t, archive)
			for _, need := range strings.Fields(paragraphs[0])[1:] {
				p.provide(t, need)
			}
			for i := 1; i < len(paragraphs); i++ {
				paragraphs[i] = p.play(t, paragraphs[i])
			}
			checkComment(t, story, archive, strings.Join(paragraphs, "\n\n")+"\n\n")
		})
	}
}

// A runner conforms if a story shows it passing and failing tests and, if it claims to, rerunning some.
func TestEveryRunnerHasAStory(t *testing.T) {
	stories, err := filepath.Glob("testdata/runners/*.txtar")
	must(t, err)
	var paragraphs []string
	for _, story := range stories {
		paragraphs = append(paragraphs, strings.Split(string(readArchive(t, story).Comment), "\n\n")...)
	}
	for _, r := range runners {
		wanted := []string{"\npassed ", "\nfailed "}
		if _, ok := r.(rerunner); ok {
			wanted = append(wanted, "\n> only ")
		}
		for _, line := range wanted {
			if !slices.ContainsFunc(paragraphs, func(p string) bool {
				return strings.Contains(p, "\nrunner "+r.Name()+"\n") && strings.Contains(p, line)
			}) {
				t.Errorf("no story of %s has a line %q", r.Name(), line[1:])
			}
		}
	}
}

func readArchive(t testing.TB, name string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func checkComment(t *testing.T, name string, archive *txtar.Archive, got string) {
	t.Helper()
	if *update {
		archive.Comment = []byte(got)
		must(t, os.WriteFile(name, txtar.Format(archive), 0o644))
	} else if diff := cmp.Diff(string(archive.Comment), got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type project struct {
	dir, scratch string
	env          []string
}

func newProject(t *testing.T, archive *txtar.Archive) *project {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{dir: filepath.Join(base, "tree"), scratch: filepath.Join(base, `it's a "scratch" $folder`)}
	p.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PYTHON") || strings.HasPrefix(entry, "NODE_OPTIONS=") || strings.HasPrefix(entry, "GOFLAGS=")
	})
	must(t, os.Mkdir(p.scratch, 0o700))
	for _, file := range archive.Files {
		testkit.WriteFiles(t, p.dir, map[string]string{file.Name: string(file.Data)})
	}
	return p
}

func (p *project) provide(t *testing.T, need string) {
	onPath := func(dir string) { p.env = append(p.env, "PATH="+dir+":"+os.Getenv("PATH")) }
	switch need {
	case "python", "pytest4", "pytest7":
		onPath(filepath.Join(testkit.Installed(t, need), "bin"))
	case "node":
		testkit.Need(t, "npm")
		modules := filepath.Join(testkit.Installed(t, need), "node_modules")
		must(t, os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
		onPath(filepath.Join(modules, ".bin"))
		p.env = append(p.env, "npm_config_update_notifier=false")
	case "maven":
		testkit.Need(t, "mvn")
		pom, err := os.ReadFile("../../.ci/runners/pom.xml")
		must(t, err)
		testkit.WriteFiles(t, p.dir, map[string]string{"pom.xml": string(pom)})
		p.env = append(p.env, "MAVEN_OPTS=-XX:TieredStopAtLevel=1 -Dmaven.repo.local="+filepath.Join(testkit.Installed(t, need), "repository"))
	case "sympy": // its runner looks for tests beside its own code
		entries, err := filepath.Glob(filepath.Join(testkit.Installed(t, "python"), "lib/*/site-packages/sympy/*"))
		must(t, err)
		for _, entry := range entries {
			must(t, os.Symlink(entry, filepath.Join(p.dir, "sympy", filepath.Base(entry))))
		}
	default:
		testkit.Need(t, need)
	}
}

// play runs a paragraph's command and returns the paragraph with the actual report.
func (p *project) play(t *testing.T, paragraph string) string {
	o := Options{Env: p.env, Tree: os.DirFS(p.dir), Dir: p.dir, Scratch: p.scratch}
	var head, prints []string
	for line := range strings.SplitSeq(paragraph, "\n") {
		if script, ok := strings.CutPrefix(line, "$ "); ok {
			o.Script = script
		} else if id, ok := strings.CutPrefix(line, "> only "); ok {
			o.Only = append(o.Only, id)
		} else if text, ok := strings.CutPrefix(line, "> prints "); ok {
			prints = append(prints, text)
		} else if spec, ok := strings.CutPrefix(line, "> report "); ok {
			var err error
			o.Spec, err = ParseSpec(spec)
			must(t, err)
		} else if line == "> fresh" || line == "> lenient" {
			o.Fresh, o.Lenient = o.Fresh || line == "> fresh", o.Lenient || line == "> lenient"
		} else if !strings.HasPrefix(line, "#") {
			continue
		}
		head = append(head, line)
	}
	c, err := Start(o)
	if err != nil {
		return strings.Join(append(head, "error "+err.Error()), "\n")
	}
	var stdout, stderr bytes.Buffer
	status := p.run(t, c.Script, c.Env, io.MultiWriter(c.Stdout, &stdout), io.MultiWriter(c.Stderr, &stderr))
	report := c.Finish()
	shown := stdout.String()
	if report.Output != "" {
		shown = report.Output
	}
	shown += stderr.String()
	t.Logf("$ %s\n%s", o.Script, shown)
	for _, text := range prints {
		if !strings.Contains(shown, text) {
			t.Errorf("%s did not print %q", o.Script, text)
		}
	}
	if left, _ := os.ReadDir(p.scratch); len(left) > 0 {
		t.Errorf("%s left %v in the scratch folder", o.Script, left)
	}
	if *update && o.Only == nil && !o.Fresh && !o.Lenient {
		if plain := p.run(t, o.Script, o.Env, io.Discard, io.Discard); plain != status {
			t.Errorf("%s exits %d, but %d when instrumented", o.Script, plain, status)
		}
	}
	return strings.Join(slices.Concat(head, []string{fmt.Sprint("exit ", status)}, describe(report)), "\n")
}

func (p *project) run(t *testing.T, script string, env []string, stdout, stderr io.Writer) int {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, env, stdout, stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode()
}

func describe(r Report) []string {
	var lines []string
	if r.Runner != "" {
		lines = append(lines, "runner "+r.Runner)
	}
	if r.Cut {
		lines = append(lines, "cut")
	}
	for _, name := range r.Broken {
		lines = append(lines, strings.TrimSuffix("broken "+name+": "+r.Errors[name], ": "))
	}
	for _, id := range slices.Sorted(maps.Keys(r.Tests)) {
		lines = append(lines, r.Tests[id].String()+" "+id)
	}
	return lines
}
