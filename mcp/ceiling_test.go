package mcp

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFitTextCountsEveryLineThatItCuts(t *testing.T) {
	for _, last := range []string{"", "```\n", "... 7 more rows not shown\n"} {
		got := fitText(strings.Repeat("línea\n", 20000) + last)
		want := fmt.Sprintf("línea\n%s... %d lines", last, 20000-strings.Count(got, "línea"))
		if !strings.Contains(got, want) || utf8.RuneCountInString(got) > ceiling {
			t.Errorf("want %q in %d characters that end in %q", want, utf8.RuneCountInString(got), got[len(got)-150:])
		}
	}
}

func TestFitJSONFitsAndCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		rows, limit := make([]any, 1+random.IntN(40)), 700+random.IntN(5000)
		for i := range rows {
			rows[i] = object{"text": strings.Repeat(`é"`, random.IntN(100)), "source": strings.Repeat("é", random.IntN(2000))}
		}
		answer := object{"rows": rows}
		cut := fitJSON(answer, limit+2*shortString)
		text, kept := encode(answer), len(value[[]any](answer, "rows"))
		if len(text) > limit+2*shortString || kept == 0 || kept+cut["rows"] != len(rows) || strings.Contains(text, `\ufffd`) {
			t.Fatalf("%d rows in %d bytes became %s, less %v", len(rows), limit, text, cut)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"id AKIA" + strings.Repeat("A", 16):                    "id [REDACTED:AWS_KEY]",
		"ghp_" + strings.Repeat("a", 36):                       "[REDACTED:TOKEN]",
		"eyJaaaaaaaaa.bbbbbbbbb.cc;":                           "[REDACTED:JWT];",
		"a -----BEGIN RSA PRIVATE KEY-----\ncut short":         "a [REDACTED:PRIVATE_KEY]",
		`db_password = "made-up"`:                              `db_password = "[REDACTED:ENV_SECRET]"`,
		"export API_KEY=made-up x":                             "export API_KEY=[REDACTED:ENV_SECRET] x",
		"postgres://me:made-up@192.168.0.1/db":                 "postgres://me:[REDACTED:URL_PASSWORD]@[REDACTED:PRIVATE_IP]/db",
		"[fd12:3456::1]:80":                                    "[[REDACTED:PRIVATE_IPV6]]:80",
		"token = next_token(); 172.32.0.1; a.py::fd12::method": "token = next_token(); 172.32.0.1; a.py::fd12::method",
	} {
		if got := redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
