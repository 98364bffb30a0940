package version

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestTheVersionIsTrue(t *testing.T) {
	files := map[string]string{
		"go.mod":  "module " + module + "\n\ngo 1.26.0\n",
		"main.go": "package main\n\nimport \"" + module + "/internal/sys/version\"\n\nfunc main() { print(version.String()) }\n",
	}
	for _, name := range []string{"version.go", ".gitattributes"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files["internal/sys/version/"+name] = string(data)
	}
	repo := testkit.Repo(t, files)
	commit := testkit.Git(t, repo, "rev-parse", "HEAD")
	check := func(from, dir, stamping, want string) {
		t.Helper()
		if got := testkit.Output(t, dir, "go", "run", "-buildvcs="+stamping, "."); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("from %s the version is %q, want %s", from, got, want)
		}
	}
	check("a clone", repo, "true", `v0\.0\.0-\d{14}-`+commit[:12])
	check("a build that records nothing", repo, "false", `\(devel\)`)
	testkit.Git(t, repo, "tag", "v1.2.3")
	check("a tag", repo, "true", `v1\.2\.3`)
	testkit.Git(t, repo, "archive", "--prefix=unpacked/", "-o", "source.tar", "HEAD")
	check("a dirty clone", repo, "true", `v1\.2\.3\+dirty`)
	testkit.Output(t, repo, "tar", "-xf", "source.tar")
	check("an archive inside a repository", filepath.Join(repo, "unpacked"), "true", "source-"+commit[:7]+`\w*`)
}
