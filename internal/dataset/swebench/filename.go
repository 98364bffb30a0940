package swebench

import (
	"net/url"
	"strings"
)

// FileName makes an id or a model's name one safe part of a path. A slash becomes "__", as in SWE-bench.
func FileName(name string) string {
	var b strings.Builder
	for i, r := range strings.ReplaceAll(name, "/", "__") {
		if r < ' ' || r == '%' || r == '\\' || r == '.' && i == 0 {
			b.WriteString(strings.ReplaceAll(url.PathEscape(string(r)), ".", "%2E"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
