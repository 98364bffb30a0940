package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/render"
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
	cmd.Flags().StringVar(&f.repo, "repo", "", "the folder that the patch's paths start from (default: the top of the repository around the working folder)")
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

	base    *patchBase
	change  *candidates.Change // with no files after a refusal
	refusal *candidates.Refusal
}

// apply tries the patch in memory: against rev, or against the files on disk if that is "".
func (f *patchFlags) apply(cmd *cobra.Command, rev string) (*applied, error) {
	base, err := openPatchBase(cmd.Context(), f.repo, rev)
	if err != nil {
		return nil, err
	}
	defer base.close()
	candidate, err := f.read(cmd)
	if err != nil {
		return nil, err
	}
	a := &applied{base: base, ChangedFiles: []string{}}
	if a.change, err = candidate.Rooted(base.dir).Apply(base); errors.As(err, &a.refusal) {
		a.change = &candidates.Change{Outcomes: a.refusal.Outcomes}
	} else if err != nil {
		return nil, err
	}
	a.Outcomes, a.Repairs, a.Total = append([]candidates.Outcome{}, a.change.Outcomes...), a.change.Repairs, len(a.change.Outcomes)
	if a.Applied = a.Total; a.refusal != nil {
		a.Applied -= len(a.refusal.Failures())
	} else if len(a.change.Files) == 0 {
		remark(cmd, "the patch changes nothing")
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
