package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/sandbox"
)

func TestFiltersRunWithTheirRepository(t *testing.T) {
	files := map[string]string{".gitattributes": "*.txt filter=v.1\n", "a.txt": "uryyb\n"}
	eachBackend(t, files, func(s *subject) {
		locked := s.open()
		s.equal("without the filter", s.once(locked, "cat a.txt"), "uryyb")
		s.must(locked.Close())

		// Like git-crypt, it keeps its key in the git folder.
		s.write(map[string]string{".git/key": "n-za-m"})
		const veil = `key=$(cat "$(git rev-parse --git-dir)/key") && test %f != bad.txt && tr a-z "$key"`
		s.git("config", "filter.v.1.smudge", veil)
		s.git("config", "filter.v.1.clean", veil)
		s.git("config", "filter.v.1.required", "true")
		pool := s.open()
		got := s.once(pool, "git status >/dev/null; cat a.txt b.txt", file("b.txt", "arj\n"))
		s.equal("with the filter", got, "hello\nnew")
		_, err := pool.Lend(s.Context(), []sandbox.File{file("bad.txt", "x")})
		s.equal("a file that the filter refuses is the candidate's fault", errors.Is(err, sandbox.ErrBadPath), true)
	})
}

func TestGitInATreeHasTheFilters(t *testing.T) {
	eachBackend(t, map[string]string{".gitattributes": "*.txt filter=v\n", "a.txt": "uryyb\n"}, func(s *subject) {
		s.git("config", "filter.v.smudge", "tr a-z n-za-m")
		s.git("config", "filter.v.clean", "tr a-z n-za-m")
		s.equal("changes", s.once(s.open(), "touch a.txt; git status --short; cat a.txt"), "hello")
	})
}

func TestAnotherUsersCheckout(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	for _, backend := range []sandbox.Backend{sandbox.Worktree, sandbox.Auto} {
		for _, way := range []string{"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_SYSTEM"} {
			t.Run(string(backend)+"/"+way, func(t *testing.T) {
				s := newSubject(t, backend, map[string]string{"a": "1"})
				s.must(exec.Command("chown", "-R", "1234", s.Repo).Run())
				system := filepath.Join(s.Repo, ".git", "system")
				s.must(os.WriteFile(system, []byte("[safe]\ndirectory = "+s.Repo), 0o644))
				t.Setenv("GIT_CONFIG_NOSYSTEM", "0")
				t.Setenv("GIT_CONFIG_KEY_0", "safe.directory")
				t.Setenv("GIT_CONFIG_VALUE_0", s.Repo)
				t.Setenv(way, map[string]string{
					"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_PARAMETERS": "'safe.directory'='" + s.Repo + "'",
					"GIT_CONFIG_SYSTEM": system,
				}[way])
				s.equal("changes", s.once(s.open(), "git status --short", file("a", "22")), "M a")
			})
		}
	}
}
