package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
)

// noCodeKey is printed for a change to comments or layout alone, since scripts expect a key from every patch that applies.
var noCodeKey = candidates.VoteKey(fmt.Sprintf("%x", sha256.Sum256(nil)))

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
			for _, path := range a.ChangedFiles {
				fileKeys[path] = noCodeKey
			}
			for _, file := range normal.Files {
				fileKeys[file.Path] = file.Key
			}
			var key *candidates.VoteKey
			var text string
			if a.refusal == nil {
				key = new(cmp.Or(normal.Key, noCodeKey))
				text = string(*key) + "\n"
			}
			if normal.Key == "" && len(a.ChangedFiles) > 0 {
				remark(cmd, "the patch changes only comments or layout")
			}
			return f.finish(cmd, a, struct {
				Key      *candidates.VoteKey           `json:"key"`
				FileKeys map[string]candidates.VoteKey `json:"file_keys"`
				*applied
			}{key, fileKeys, a}, text)
		},
	}, "the checkout's files")
}
