package render

import (
	"crypto/sha256"
	"encoding/base64"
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
