package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/git"
	"github.com/patchwinnow/winnow/internal/render"
)

func newPatch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patch",
		Short: "Parse, check, apply or normalise one patch",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("patch needs a step: parse, check, apply or normalize")
		},
	}
	cmd.AddCommand(newPatchParse(), newPatchCheck(), newPatchApply(), newPatchNormalize())
	return cmd
}

// patchFlags are what the steps of patch share.
type patchFlags struct {
	file, repo, base string
	asJSON           bool
}

func (f *patchFlags) fileFlag(cmd *cobra.Command) {
	cmd.Args = cobra.NoArgs
	cmd.Flags().StringVarP(&f.file, "file", "f", "-", "the patch, in any format; - is stdin")
}

func (f *patchFlags) register(cmd *cobra.Command, defaultBase string) *cobra.Command {
	f.fileFlag(cmd)
	cmd.Flags().StringVar(&f.repo, "repo", "", "the repository (default: the one around the working folder)")
	cmd.Flags().StringVar(&f.base, "base", "", "the revision to patch (default: "+defaultBase+")")
	jsonFlag(cmd, &f.asJSON)
	return cmd
}

func (f *patchFlags) read(cmd *cobra.Command) (*candidates.Candidate, error) {
	in, err := openInput(cmd, f.file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return candidates.Read(in)
}

// applied is a patch tried against a repository. Its JSON is part of every step's.
type applied struct {
	Applied      int                  `json:"applied"`
	Total        int                  `json:"total"`
	ChangedFiles []string             `json:"changed_files"`
	Outcomes     []candidates.Outcome `json:"outcomes"`
	Repairs      []candidates.Repair  `json:"repairs,omitempty"`

	repo    *git.Repo
	change  *candidates.Change // with no files after a refusal
	refusal *candidates.Refusal
}

// apply tries the patch in memory: against rev, or against the checkout's files if that is "".
func (f *patchFlags) apply(cmd *cobra.Command, rev string) (*applied, error) {
	repo, err := git.Open(cmd.Context(), f.repo)
	if err != nil {
		return nil, err
	}
	candidate, err := f.read(cmd)
	if err != nil {
		return nil, err
	}
	var base fs.FS = os.DirFS(repo.Root)
	if rev != "" || repo.Bare {
		revision, err := repo.Resolve(cmd.Context(), cmp.Or(rev, "HEAD"))
		if err != nil {
			return nil, err
		}
		snapshot, err := repo.Snapshot(cmd.Context(), revision.Commit)
		if err != nil {
			return nil, err
		}
		defer snapshot.Close()
		base = snapshot
	}
	a := &applied{repo: repo, ChangedFiles: []string{}}
	if a.change, err = candidate.Apply(base); errors.As(err, &a.refusal) {
		a.change = &candidates.Change{Outcomes: a.refusal.Outcomes}
	} else if err != nil {
		return nil, err
	}
	a.Outcomes, a.Repairs, a.Total = a.change.Outcomes, a.change.Repairs, len(a.change.Outcomes)
	if a.Applied = a.Total; a.refusal != nil {
		a.Applied -= len(a.refusal.Failures())
	}
	for _, file := range a.change.Files {
		a.ChangedFiles = append(a.ChangedFiles, file.Path)
	}
	for _, repair := range a.Repairs {
		remark(cmd, "repaired block %d (%s) %s: %s", repair.Index, cmp.Or(repair.Path, "all files"), repair.Kind, repair.Detail)
	}
	return a, nil
}

// finish prints a step's answer, and then fails if the patch was refused.
func (f *patchFlags) finish(cmd *cobra.Command, a *applied, value any, text string) error {
	if err := answer(cmd, f.asJSON, value, text); err != nil || a.refusal == nil {
		return err
	}
	err := fmt.Errorf("nothing was applied:\n%s", render.Block(a.refusal.Error(), "  "))
	if slices.ContainsFunc(a.Outcomes, func(o candidates.Outcome) bool { return o.Status == candidates.UnsafePath }) {
		return err
	}
	return negative{err}
}

func newPatchParse() *cobra.Command {
	var f patchFlags
	cmd := &cobra.Command{
		Use:   "parse",
		Short: "Print a patch as edits.json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			candidate, err := f.read(cmd)
			if err != nil {
				return err
			}
			edits, problems := append([]candidates.Edit{}, candidate.Edits()...), append([]candidates.Outcome{}, candidate.Problems...)
			for _, edit := range edits {
				if edit.Lost != "" {
					problems = append(problems, candidates.Outcome{Index: edit.Index, Path: edit.Path, Status: candidates.Unsupported,
						Reason: "edits.json cannot express " + edit.Lost + "; give the patch itself to the other steps"})
				}
			}
			err = answer(cmd, true, map[string]any{"edits": edits, "errors": problems}, "")
			if err == nil && len(problems) > 0 {
				return negative{&candidates.Refusal{Outcomes: problems}}
			}
			return err
		},
	}
	f.fileFlag(cmd)
	cmd.Flags().Bool("json", false, "no effect: the output is always JSON")
	return cmd
}

func newPatchNormalize() *cobra.Command {
	var f patchFlags
	return f.register(&cobra.Command{
		Use:   "normalize",
		Short: "Print a patch's vote key",
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := f.apply(cmd, f.base)
			if err != nil {
				return err
			}
			normal := new(candidates.Normalizer).Normalize(a.change)
			fileKeys := map[string]candidates.VoteKey{}
			for _, file := range normal.Files {
				fileKeys[file.Path] = file.Key
			}
			var key *candidates.VoteKey
			var text string
			if normal.Key != "" {
				key, text = &normal.Key, string(normal.Key)+"\n"
			} else if a.refusal == nil {
				remark(cmd, "the patch changes no code, so it has no key")
			}
			return f.finish(cmd, a, struct {
				Key      *candidates.VoteKey           `json:"key"`
				FileKeys map[string]candidates.VoteKey `json:"file_keys"`
				*applied
			}{key, fileKeys, a}, text)
		},
	}, "the checkout's files")
}
