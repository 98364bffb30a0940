// Package manual writes the man pages and shell completions. No binary links it.
package manual

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/patchwinnow/winnow/internal/cli"
)

// Write fills share, laid out as /usr/share is, for the program of that name.
func Write(share, program, version string, date time.Time) error {
	for _, root := range cli.Programs() {
		if root.Name() == program {
			return cmp.Or(writeCompletions(share, root), writePages(share, root, version, date))
		}
	}
	return &os.PathError{Op: "describe", Path: program, Err: os.ErrNotExist}
}

func writeCompletions(share string, root *cobra.Command) error {
	for name, write := range map[string]func(path string) error{
		"bash-completion/completions/" + root.Name():         func(path string) error { return root.GenBashCompletionFileV2(path, true) },
		"fish/vendor_completions.d/" + root.Name() + ".fish": func(path string) error { return root.GenFishCompletionFile(path, true) },
		"zsh/site-functions/_" + root.Name():                 root.GenZshCompletionFile,
	} {
		path := filepath.Join(share, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), write(path)); err != nil {
			return err
		}
	}
	return nil
}

func writePages(share string, root *cobra.Command, version string, date time.Time) error {
	dir := filepath.Join(share, "man", "man1")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	asMarkdown(root)
	root.DisableAutoGenTag = true
	return doc.GenManTree(root, &doc.GenManHeader{Source: "winnow " + version, Manual: "winnow manual", Date: &date}, dir)
}

// asMarkdown escapes the help texts, which the generator reads as Markdown: test_*.py would lose its star.
func asMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`, "[", `\[`, "#", `\#`, "~", `\~`).Replace
	cmd.Short, cmd.Long = escape(cmd.Short), escape(cmd.Long)
	cmd.NonInheritedFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = escape(usage)
	})
	for _, child := range cmd.Commands() {
		asMarkdown(child)
	}
}
