package render

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

// ContentPolicy allows a page its own style sheet, its own script if it has one, and nothing else.
func ContentPolicy(style, script string) string {
	source := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; style-src " + source(style) + "; base-uri 'none'; form-action 'none'"
	if script != "" {
		policy += "; script-src " + source(script)
	}
	return policy
}

// LastLine is the end of a program's output in brackets, to follow a sentence, or "".
func LastLine(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", text[strings.LastIndexByte(text, '\n')+1:])
}
