package candidates

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// thoughtMarks are the marks around one kind of reasoning, in lower case.
type thoughtMarks struct {
	open, end string
	// prefilled says that a chat template may write the opening mark, so that the answer has only the other.
	prefilled bool
}

var thoughts = []thoughtMarks{
	{"<think>", "</think>", true},
	{"<seed:think>", "</seed:think>", true},
	{"◁think▷", "◁/think▷", true},
	{"[think]", "[/think]", true},
	{"<thinking>", "</thinking>", true},
	{"<thought>", "</thought>", false},
	{"<thoughts>", "</thoughts>", false},
	{"<reasoning>", "</reasoning>", false},
	{"<reflection>", "</reflection>", false},
	{"<analysis>", "</analysis>", false},
	{"<scratchpad>", "</scratchpad>", false},
	{"<|begin_of_thought|>", "<|end_of_thought|>", true},
	{"<|start_thinking|>", "<|end_thinking|>", true},
	{"<|channel|>analysis<|message|>", "<|end|>", false},
	{"<|start|>assistant<|channel|>analysis<|message|>", "<|end|>", false},
}

var (
	answerStart = lazy.Regexp(`^\s*(?:(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<\|\w+_(?i:solution|response)\|>)? *`)
	answerEnd   = lazy.Regexp(`(?:</answer>|<\|(?:return|end|\w+_(?i:solution|response))\|>)\s*$`)
)

// withoutReasoning drops what a model wrote while it thought: the edits in there are drafts.
func (c *Candidate) withoutReasoning(lines []string) []string {
	if mailHeader().MatchString(lines[0]) {
		return lines
	}
	var answer, dropped []string
	var inside *thoughtMarks
	content, tagged, tried := contentLines(lines), false, false
	for i, line := range lines {
		for !content[i] && line != "" {
			if inside == nil {
				marks, prefilled := thoughtAt(line, dropped == nil)
				if marks == nil {
					break
				} else if prefilled {
					answer, dropped = nil, answer
				}
				inside = marks
			}
			end := inside.endIn(line)
			if end < 0 {
				break
			}
			dropped, inside = append(dropped, line[:end]), nil
			line = line[end+len(answerStart().FindString(line[end:])):]
		}
		if rest, opens := strings.CutPrefix(strings.TrimLeft(line, " "), "<answer>"); opens && inside == nil && !tried {
			tried, tagged = true, !holdsEdit(answer) // after an edit has begun it may be a file's text
			if tagged {
				line = strings.TrimLeft(rest, " ")
			}
		}
		if inside != nil {
			dropped = append(dropped, line)
		} else if line != "" {
			answer = append(answer, line)
		}
	}
	switch {
	case dropped == nil && (!tagged || answer == nil):
		return lines
	case inside != nil:
		c.problem(0, "", Truncated, "the candidate ends inside its reasoning, before %s", inside.end)
	case !holdsEdit(dropped):
	case holdsEdit(answer):
		c.repair(0, "", repairReasoning, "edits inside the reasoning were drafts, and were left out")
	default:
		c.problem(0, "", Malformed, "the only edits are drafts inside the reasoning")
	}
	if last := len(answer) - 1; last >= 0 && answerEnd().MatchString(answer[last]) && (tagged || !content[len(lines)-1]) {
		answer[last] = answerEnd().ReplaceAllString(answer[last], "\n")
	}
	return answer
}

func holdsEdit(lines []string) bool {
	_, isJSON := jsonDocument(strings.Join(lines, ""))
	return isJSON || formatOf(lines) != "" || formatOf(dedent(lines)) != ""
}

// thoughtAt finds the reasoning that a line opens, or that it ends without any line having opened it.
func thoughtAt(line string, first bool) (marks *thoughtMarks, prefilled bool) {
	if line = strings.Trim(line, " \t\r\n"); !strings.ContainsAny(line, "<[◁") {
		return nil, false
	}
	line = lowerASCII(line)
	for i, m := range thoughts {
		if strings.HasPrefix(line, m.open) {
			return &thoughts[i], false
		}
		// After a space, a bracket or a quote, the mark is something that the prose speaks of.
		before, after, found := strings.Cut(line, m.end)
		ends := before == "" || strings.ContainsAny(before[len(before)-1:], ".!?") && !strings.ContainsAny(after, "\"`")
		if first && m.prefilled && found && ends && !strings.Contains(before, m.open) {
			return &thoughts[i], true
		}
	}
	return nil, false
}

// endIn is the position after the closing mark, or -1. One in backticks is only spoken of.
func (m *thoughtMarks) endIn(line string) int {
	line = strings.ReplaceAll(lowerASCII(line), "`"+m.end+"`", strings.Repeat(" ", len(m.end)+2))
	if at := strings.Index(line, m.end); at >= 0 {
		return at + len(m.end)
	}
	return -1
}

// lowerASCII keeps every byte at its position, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// contentLines marks the lines of whole blocks and of hunks. A tag in there is a file's text.
func contentLines(lines []string) []bool {
	content := make([]bool, len(lines))
	opened, inHunk := -1, false
	for i, line := range lines {
		bare := strings.TrimSpace(line)
		switch {
		case opensBlock(bare):
			opened = i
		case opened >= 0 && closesBlock(bare):
			copy(content[opened:], slices.Repeat([]bool{true}, i-opened))
			opened = -1
		}
		content[i] = inHunk && isHunkLine(line)
		inHunk = content[i] || inHunk && (bare == "" || isNewlineNote(line)) || strings.HasPrefix(bare, "@@") ||
			strings.HasPrefix(bare, "*** ")
	}
	return content
}
