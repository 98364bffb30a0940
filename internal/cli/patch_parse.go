package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
)

// editsDocument is edits.json.
type editsDocument struct {
	Edits  []candidates.Edit `json:"edits"`
	Errors []blockError      `json:"errors"`
}

type blockError struct {
	Index  int               `json:"index"`
	Path   *string           `json:"path"`
	Reason string            `json:"reason"`
	Status candidates.Status `json:"status"`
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
			document := editsDocument{Edits: append([]candidates.Edit{}, candidate.Edits()...), Errors: []blockError{}}
			problems := slices.Clone(candidate.Problems)
			for _, edit := range document.Edits {
				if edit.Lost != "" {
					problems = append(problems, candidates.Outcome{Index: edit.Index, Path: edit.Path, Status: candidates.Unsupported,
						Reason: "edits.json cannot express " + edit.Lost + "; give the patch itself to the other steps"})
				}
			}
			for _, problem := range problems {
				entry := blockError{Index: problem.Index, Reason: problem.Reason, Status: problem.Status}
				if problem.Path != "" {
					entry.Path = &problem.Path
				}
				document.Errors = append(document.Errors, entry)
			}
			err = answer(cmd, true, document, "")
			if err == nil && len(problems) > 0 {
				return negative{&candidates.Refusal{Outcomes: problems}}
			}
			return err
		},
	}
	f.fileFlag(cmd)
	inertFlag(cmd.Flags(), "json") // the output is always JSON
	return cmd
}
