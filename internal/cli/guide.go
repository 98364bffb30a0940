package cli

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/docs"
)

const firstGuidePage = "navigate"

func newGuide() *cobra.Command {
	var section string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "guide",
		Short: "Print the manual's page on navigation, or another page or section",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := guideSection(section)
			if err != nil {
				return err
			}
			return answer(cmd, asJSON, map[string]string{"section": section, "text": text}, text)
		},
	}
	cmd.Flags().StringVar(&section, "section", firstGuidePage, "a page such as lint, a command such as refs, or a heading in lower case with hyphens")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func guideSection(name string) (string, error) {
	if page, err := docs.Pages.ReadFile(name + ".md"); err == nil {
		return string(page), nil
	}
	files, err := fs.Glob(docs.Pages, "*.md")
	if err != nil {
		return "", err
	}
	// The command reference has a heading for everything, so it comes last.
	for _, file := range slices.Concat([]string{firstGuidePage + ".md"}, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return file == "commands.md" }), []string{"commands.md"}) {
		page, err := docs.Pages.ReadFile(file)
		if err != nil {
			return "", err
		}
		for _, section := range strings.Split(string(page), "\n## ")[1:] {
			heading, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(section, "`", "")), "\n")
			if words := strings.Fields(strings.TrimPrefix(heading, "winnow ")); strings.Join(words, "-") == name || file == "commands.md" && words[0] == name {
				return "## " + section, nil
			}
		}
	}
	return "", fmt.Errorf("no section %q; the pages are %s", name, strings.ReplaceAll(strings.Join(files, ", "), ".md", ""))
}
