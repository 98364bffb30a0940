package sandbox_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

// host runs a script in the user's checkout.
func (s *subject) host(script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = s.Repo, environment()
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// python returns the interpreter behind any slow launcher.
func (s *subject) python() string {
	return s.host(testkit.Need(s, "python3") + " -c 'import sys; print(sys.executable)'")
}

func TestBytecodeIsWarmButNeverStale(t *testing.T) {
	files := map[string]string{
		"value.py":      "V = 0\n",
		"test_value.py": "def test():\n    import os, value\n    assert test.__code__.co_filename.startswith(os.getcwd())\n    print('saw', 0, value.V)\n",
	}
	eachBackend(t, files, func(s *subject) {
		pytest := s.python() + " -m pytest"
		if exec.Command("sh", "-c", pytest+" --version").Run() != nil {
			testkit.Missing(s, "pytest")
		}
		pytest = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 " + pytest + " -qs > log; grep saw log"
		pool := s.open()
		s.equal("the baseline", s.baseline(pool, pytest), "saw 0 0")

		for range 2 { // the first tree stays out, so the second is in another lane
			tree := s.lend(pool)
			s.equal("kept files", s.run(tree, "ls -A | grep -v py$; ls __pycache__ | wc -l | tr -d ' '"), ".git\n__pycache__\n2")
			s.run(tree, "touch $TMPDIR/before; "+pytest+`; test -z "$(find __pycache__ -type f -newer $TMPDIR/before)"`)
		}

		// The worst case: an edit of the same size, with the same time.
		tree := s.lend(pool)
		var times string
		for name := range files {
			info, err := fs.Stat(tree.FS(), name)
			s.must(err)
			times += fmt.Sprintf("touch -t %s %s; ", info.ModTime().Format("200601021504.05"), name)
		}
		s.must(tree.Release())
		edited := file("test_value.py", strings.Replace(files["test_value.py"], "0", "2", 1))
		s.equal("a candidate", s.once(pool, times+pytest, file("value.py", "V = 1\n"), edited), "saw 2 1")
		s.equal("the next", s.once(pool, pytest), "saw 0 0")
	})
}

func TestBaselineWithFilesKeepsNoBytecodeOfThem(t *testing.T) {
	eachBackend(t, map[string]string{"a.py": "V = 0\n", "b.py": ""}, func(s *subject) {
		pool := s.open()
		s.baseline(pool, s.python()+" -c 'import a, b, new.c'", file("a.py", "V = 1\n"), file("new/c.py", ""))
		s.equal("kept", s.once(pool, "ls __pycache__ | cut -d. -f1; test ! -e new"), "b")
	})
}

func TestMakeRebuildsWhatDiffers(t *testing.T) {
	testkit.Need(t, "make")
	files := map[string]string{".gitignore": "out\n", "Makefile": "out: in\n\t@cp in out; echo built\n", "in": "base\n"}
	eachBackend(t, files, func(s *subject) {
		const build = "make -s; cat out"
		s.must(s.open().Close()) // the cached copy is now older than what the user builds
		s.host("echo dirty > in; make; git checkout -q in")
		s.Carry = []string{"out"}
		pool := s.open()
		s.equal("over the user's build", s.once(pool, build), "built\nbase")
		s.must(pool.Close())

		s.Setup = &sandbox.Command{Script: "sleep 0.02; make", Env: environment()}
		pool = s.open()
		s.equal("a candidate", s.once(pool, build, file("in", "next\n")), "built\nnext")
		s.equal("after it", s.once(pool, build), "base")
	})
}

func TestCargoIsWarmAndBuildsItsOwnTree(t *testing.T) {
	testkit.Need(t, "cargo")
	program := func(word string) string {
		return `fn main() { println!("` + word + ` {}", std::env::current_dir().unwrap().ends_with(env!("CARGO_MANIFEST_DIR"))); }`
	}
	files := map[string]string{
		"Cargo.toml":     "[package]\nname = \"top\"\nversion = \"0.1.0\"\n[dependencies]\ndep = { path = \"dep\" }\n",
		"src/main.rs":    program("base"),
		"dep/Cargo.toml": "[package]\nname = \"dep\"\nversion = \"0.1.0\"\n",
		"dep/src/lib.rs": "",
	}
	eachBackend(t, files, func(s *subject) {
		const build = "cargo run --offline 2>log; grep -c 'Compiling dep' log || :"
		pool := s.open()
		s.equal("the baseline", s.baseline(pool, build, file("src/main.rs", program("supplied"))), "supplied true\n1")
		for range 2 {
			s.equal("the base", s.once(pool, build), "base true\n0")
			s.equal("a candidate", s.once(pool, build, file("src/main.rs", program("next"))), "next true\n0")
			s.lend(pool) // the second round is in another lane
		}
	})
}

func TestGoTestCacheOutlastsTheRun(t *testing.T) {
	testkit.Need(t, "go")
	files := map[string]string{
		"go.mod":    "module m\n",
		"m_test.go": "package m\nimport \"testing\"\nfunc TestTemp(t *testing.T) { t.TempDir() }\n",
	}
	eachBackend(t, files, func(s *subject) {
		var output string
		for range 2 {
			pool := s.open()
			output = s.once(pool, "go test -vet=off .")
			s.must(pool.Close())
		}
		if !strings.Contains(output, "(cached)") {
			s.Errorf("the second run printed %q", output)
		}
	})
}

// finder is the part of setuptools' editable finder that matters here.
const finder = `import sys, importlib.util
MAPPING = {"pkg": %q}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
`

func TestPythonImportsTheTree(t *testing.T) {
	files := map[string]string{".gitignore": ".venv\nbuild\n", "src/pkg/__init__.py": "V = 'checkout'\n"}
	eachBackend(t, files, func(s *subject) {
		src, alias := filepath.Join(s.Repo, "src"), filepath.Join(s.TempDir(), "alias")
		s.must(os.Symlink(s.Repo, alias))
		s.symlink(src+"/pkg/__init__.py", "build/__editable__.pkg-1/pkg/__init__.py")
		for _, venv := range []string{filepath.Join(s.Repo, ".venv"), s.TempDir()} {
			site := s.host(fmt.Sprintf("%s -m venv --without-pip %s; %[2]s/bin/python -c 'import site; print(site.getsitepackages()[0])'", s.python(), venv))
			testkit.WriteFiles(s, site, map[string]string{
				"__editable___pkg_finder.py": fmt.Sprintf(finder, src+"/pkg"),
				"_other_editable.py":         fmt.Sprintf(finder, src+"/pkg"),
			})
			pool := s.open()
			tree := s.lend(pool, file("src/pkg/__init__.py", "V = 'tree'\n"))
			const show = " python -c 'import pkg; print(pkg.V)' 2>&1"
			path := "PATH=" + venv + "/bin:" + os.Getenv("PATH")
			for _, install := range []string{src, alias + "/src", "import __editable___pkg_finder", "import _other_editable", s.Repo + "/build/__editable__.pkg-1"} {
				testkit.WriteFiles(s, site, map[string]string{"install.pth": install + "\n"})
				tree := s.lend(pool, file("src/pkg/__init__.py", "V = 'tree'\n"))
				s.equal(install, s.run(tree, show, path), "tree")
				s.equal(install+" with PYTHONPATH", s.run(tree, "PYTHONPATH=other"+show, path), "tree")
				s.must(tree.Release())
			}
			s.must(os.Remove(filepath.Join(site, "install.pth")))
			s.equal("PYTHONPATH", s.run(tree, show, path, "PYTHONPATH="+src), "tree")
			s.equal("in the script", s.run(tree, "export PYTHONPATH='"+alias+"/src';"+show, path), "tree")
			s.equal("cd", s.run(tree, "cd "+src+" && "+venv+"/bin/python -S -c 'import pkg; print(pkg.V)'"), "tree")
		}
	})
}

func TestProjectsOwnSitecustomizeStillRuns(t *testing.T) {
	eachBackend(t, map[string]string{"own/sitecustomize.py": "print('own')\nMARK = 1\n"}, func(s *subject) {
		got := s.once(s.open(), "PYTHONPATH=own:$PYTHONPATH "+s.python()+" -c 'import sitecustomize; print(sitecustomize.MARK)' 2>&1")
		s.equal("output", got, "own\n1")
	})
}

func TestCarriedEnvironmentIsTheTreesOwn(t *testing.T) {
	eachBackend(t, map[string]string{".gitignore": ".venv\n"}, func(s *subject) {
		s.host(s.python() + " -m venv --without-pip .venv")
		s.write(map[string]string{".venv/bin/install": "#!" + s.Repo + "/.venv/bin/python\nimport sys\nopen(sys.prefix + '/installed', 'w')\n"})
		s.guard(s.Repo)
		s.Carry = []string{".venv"}
		s.once(s.open(), ".venv/bin/install; test -e .venv/installed")
	})
}

func TestWrittenFilesGetDistinctTimes(t *testing.T) {
	eachBackend(t, nil, func(s *subject) {
		pool := s.open()
		var last time.Time
		for range 20 {
			tree := s.lend(pool, file("data", ""))
			info, err := fs.Stat(tree.FS(), "data")
			s.must(err)
			if !info.ModTime().After(last) {
				s.Fatalf("%v follows %v", info.ModTime(), last)
			}
			last = info.ModTime()
			s.must(tree.Release())
		}
	})
}
