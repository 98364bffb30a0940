package navigate

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Budgets are in tokens.
const (
	charactersPerToken = 4
	minBudget          = 200
	maxBudget          = 64000
	bodyBudget         = 12000 // for whole bodies and commit messages
	answerBudget       = 16000 // for any other source text
)

func tokens(text string) int {
	return (utf8.RuneCountInString(text) + charactersPerToken - 1) / charactersPerToken
}

// fairShare is the most that any one text may cost, if those that cost less stay whole and the rest split what remains.
func fairShare(costs []int, budget int) int {
	for i, cost := range slices.Sorted(slices.Values(costs)) {
		if share := budget / (len(costs) - i); cost > share {
			return share
		}
		budget -= cost
	}
	return maxBudget
}

// shorten keeps the whole lines that fit a budget, and counts the others.
func shorten(text string, budget int) (kept string, omittedLines int) {
	room, end := budget*charactersPerToken, 0
	for line := range strings.Lines(text) {
		if room -= utf8.RuneCountInString(line); room < 0 {
			omittedLines++
		} else {
			end += len(line)
		}
	}
	return text[:end], omittedLines
}

// clip cuts text to a number of characters, and marks the cut.
func clip(text string, most int) string {
	for at := range text {
		if most--; most < 0 {
			return text[:at] + "..."
		}
	}
	return text
}
