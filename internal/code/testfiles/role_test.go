package testfiles_test

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/verdict"
)

var project = map[string]string{
	"pkg/a.py": "import absent\nopen('rates.csv')\nglob('handlers/*')\n", "pkg/data.json": "", "setup.py": "", "tools/check_links.py": "", "go/main.go": "",
	"yarn.lock": "", "go/go.sum": "", "package.json": "", "README.md": "",
}

// changeOf reads "path:added text" entries.
func changeOf(entries ...string) *candidates.Change {
	change := &candidates.Change{}
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, ":")
		old, exists := project[name]
		f := candidates.File{Path: name, New: &candidates.Blob{Content: []byte(old + text)}}
		if exists {
			f.Old = &candidates.Blob{Content: []byte(old)}
		}
		change.Files = append(change.Files, f)
	}
	return change
}

func TestRolesByName(t *testing.T) {
	index := indexOf(project)
	for want, names := range map[verdict.Role]string{
		verdict.RoleScratch: `reproduce.py test_it.py run.py pkg/debug_issue.py pkg/repro.py pkg/a.py.orig pkg/a.py.bak pkg/a_backup.py pkg/a.py.new
			pkg/.a.py.swp myapp/app.py NOTES.md FIX_SUMMARY.md notes.txt results.json fix.patch pkg/run.log .coverage .DS_Store
			build/lib/pkg/a.py pkg/__pycache__/a.pyc p.egg-info/PKG-INFO reproduction/README.md package-lock.json check.sh`,
		verdict.RoleDocs: "CHANGES.rst changelog/1.txt MIGRATING.md docs/notes.md README.md",
		verdict.RoleTest: "pkg/test_a.py testdata/run.log",
		verdict.RoleLock: "yarn.lock go/go.sum go.sum",
		verdict.RoleCode: `pkg/migrations/0002.py helper.go go/check.go go/debug_linux.go pkg/reprocess.py pkg/verify.py pkg/issue.json
			MANIFEST.in requirements.txt tsconfig.json Dockerfile go.mod build.rs .env.example migrations/1.sql templates/a.html
			patches/x+1.0.patch absent.py rates.csv pkg/lock.py pkg/file-lock.json`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := index.Roles(changeOf("pkg/a.py:# check that we run the build\n", name))[name]; got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
}

func TestRolesByUse(t *testing.T) {
	index := indexOf(project)
	for want, changes := range map[verdict.Role][][]string{ // of the last file
		verdict.RoleCode: {
			{"pkg/a.py:import compat", "compat.py"},
			{"pkg/a.py:import compat", "compat.py:from deeper import x", "deeper.py"},
			{"pkg/a.py:from extra import x", "extra/__init__.py", "extra/core.py"},
			{"pkg/a.py:from . import (\n    repro,\n)", "pkg/repro.py"},
			{"pkg/a.py:read('words.txt')", "words.txt"},
			{`package.json:"build": "node gen.js"`, "gen.js"},
			{"README.md", "slug/core.py:def slug(): pass"},
			{"pkg/a.py", "handlers/zip.py"},
			{"tools/check_names.py:print(1)"},
		},
		verdict.RoleTest: {{"pkg/a.py", "test_a.py:def test(): load('sample.txt')", "sample.txt"}},
		verdict.RoleDocs: {{"README.md:![](shot.png)", "shot.png"}},
		verdict.RoleLock: {{"package.json", "package-lock.json"}},
		verdict.RoleScratch: {
			{"repro.py:import helper", "helper.py:def f(): pass"},
			{"pkg/a.py:skip('__init__.py')", "foobar/__init__.py"},
			{".gitignore:out.txt", "out.txt"},
			{"pkg/verify_sum.py:print(1)"},
			{"go/repro/main.go:func main() {}"},
			{"Repro.java:public static void main(String[] a)"},
		},
	} {
		for _, entries := range changes {
			change := changeOf(entries...)
			if got := index.Roles(change)[change.Files[len(entries)-1].Path]; got != want {
				t.Errorf("the last of %q is %s, want %s", entries, got, want)
			}
		}
	}
}

func TestAMovedFileIsNotScratch(t *testing.T) {
	words := &candidates.Blob{Content: []byte("a b")}
	change := &candidates.Change{Files: []candidates.File{{Path: "new.txt", New: words}, {Path: "old.txt", Old: words}}}
	if got := indexOf(project).Roles(change)["new.txt"]; got != verdict.RoleCode {
		t.Errorf("it is %s", got)
	}
}
