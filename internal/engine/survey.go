package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/sandbox"
)

// Survey is what an image holds.
type Survey struct {
	// Repo is a bare repository on this machine, until the pool is closed. Its only commit, Commit, has the files
	// of the image's tree as they are, but for the ignored ones.
	Repo, Commit string
	// AtBase reports whether the image's HEAD is the base commit, or one commit of set-up after it.
	AtBase bool
	// Env is the environment of a shell in the image, with its conda environment or nvm activated.
	Env []string

	notes map[string]string
}

// Has reports whether that shell finds one of the programs that survey.sh looks for.
func (s *Survey) Has(program string) bool { return s.notes["has-"+program] != "" }

// Survey looks into the image. base is the commit that its tree should be at.
func (p *Pool) Survey(ctx context.Context, base string) (*Survey, error) {
	script, _ := scripts.ReadFile("scripts/survey.sh") // it is embedded
	s := &Survey{Repo: filepath.Join(p.owner.dir, "repo.git")}
	result, err := p.run(ctx, sandbox.Command{Script: string(script), Env: []string{"base=" + base}, Timeout: ownLimit}, func(scratch string) error {
		notes := readNotes(filepath.Join(scratch, "notes"))
		s.notes, s.Commit, s.AtBase = notes, notes["commit"], notes["ahead"] == "0" || notes["ahead"] == "1"
		variables, _ := os.ReadFile(filepath.Join(scratch, "env")) // without bash, the image's own variables do
		for entry := range strings.SplitSeq(string(variables), "\x00") {
			if name, _, found := strings.Cut(entry, "="); found && !slices.Contains(shellsOwn, name) {
				s.Env = append(s.Env, entry)
			}
		}
		pack, err := os.OpenInRoot(scratch, "pack")
		if err != nil {
			return err
		}
		defer pack.Close()
		return git.Unpack(ctx, s.Repo, s.Commit, pack)
	})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("cannot read the repository at %s in %s%s", p.options.Dir, p.options.Image, render.LastLine(result.Stderr))
	}
	return s, err
}

var shellsOwn = []string{"PWD", "OLDPWD", "SHLVL", "_", "PS1", "HOSTNAME", "scratch", "base"}
