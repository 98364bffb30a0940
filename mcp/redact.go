package mcp

import (
	"net/netip"
	"regexp"
	"sync"
)

// A secret is a kind of text to hide. Its pattern's groups stay: the first before the label, and the second after it.
type secret struct {
	label   string
	pattern *regexp.Regexp
	confirm func(match string) bool // nil takes every match
}

var secrets = sync.OnceValue(func() []secret {
	isPrivate := func(match string) bool {
		address, err := netip.ParseAddr(match)
		return err == nil && address.IsPrivate()
	}
	// An assignment hides a quoted value, or a bare one if it is written as in a shell.
	const sensitive = `(?:SECRET|TOKEN|PASSWORD|PASSWD|API_?KEY|ACCESS_KEY|ACCOUNT_?KEY|PRIVATE_KEY|SECRET_KEY)`
	return []secret{
		{"PRIVATE_KEY", regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`), nil},
		{"AWS_KEY", regexp.MustCompile(`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`), nil},
		{"GCP_KEY", regexp.MustCompile(`\bAIza[\w-]{35}`), nil},
		{"AZURE_KEY", regexp.MustCompile(`(AccountKey=)[A-Za-z0-9+/=]{20,}`), nil},
		{"JWT", regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`), nil},
		{"TOKEN", regexp.MustCompile(`\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|sk-[\w-]{32,})`), nil},
		{"URL_PASSWORD", regexp.MustCompile(`(://[^\s/:@]+:)[^\s/@]+(@)`), nil},
		{"ENV_SECRET", regexp.MustCompile(`(?i)(` + sensitive + `["']?\s*(?::=|[=:])\s*["'])[^\s"'\[][^\s"']{5,}`), nil},
		{"ENV_SECRET", regexp.MustCompile(`(` + sensitive + `=)[^\s"'\[$][^\s"']{5,}`), nil},
		{"PRIVATE_IP", regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b`), isPrivate},
		{"PRIVATE_IPV6", regexp.MustCompile(`(?i)\bf[cd][0-9a-f]{2}(?::[0-9a-f]{0,4}){2,7}\b`), isPrivate},
	}
})

// redact hides the common forms of credentials, and private addresses.
func redact(text string) string {
	for _, s := range secrets() {
		text = s.pattern.ReplaceAllStringFunc(text, func(match string) string {
			if s.confirm != nil && !s.confirm(match) {
				return match
			}
			return s.pattern.ReplaceAllString(match, "${1}[REDACTED:"+s.label+"]${2}")
		})
	}
	return text
}

// redactAll redacts the strings of a JSON value, in place.
func redactAll(value any) any {
	switch value := value.(type) {
	case string:
		return redact(value)
	case []any:
		for i, item := range value {
			value[i] = redactAll(item)
		}
	case object:
		for key, field := range value {
			value[key] = redactAll(field)
		}
	}
	return value
}
