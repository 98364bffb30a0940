package install

import (
	_ "embed"
	"errors"
	"strings"
)

//go:embed guide.md
var guideBody string

const guideDescription = "description: Find code with winnow's MCP tools, and pass its commit gate. Use before editing shared code, and when a commit, push or edit is blocked.\n"

// guidePart is Claude Code's skill or Cursor's rule. Deleting its marker makes the file the user's.
func guidePart(agent string, force bool) part {
	front := "name: winnow\n" + guideDescription
	if agent == cursor {
		front = guideDescription + "alwaysApply: false\n"
	}
	return part{
		path: surfaceOf(agent).guide,
		add: func(text string) (string, error) {
			if text != "" && !strings.Contains(text, marker) && !force {
				return text, errors.New("it is not winnow's; --force replaces it")
			}
			return "---\n" + front + "---\n<!-- " + marker + " -->\n" + guideBody, nil
		},
		remove: func(text string) (string, error) {
			if strings.Contains(text, marker) {
				return "", nil
			}
			return text, nil
		},
	}
}
