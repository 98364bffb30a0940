package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestBatchesFollowTheAgreedVersion(t *testing.T) {
	const (
		ping   = `{"jsonrpc":"2.0","id":7,"method":"ping"}`
		list   = `{"jsonrpc":"2.0","id":"a","method":"tools/list"}`
		notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	)
	for _, c := range []struct{ version, items, want string }{
		{"2025-03-26", ping, `[7 0]`},
		{"2024-11-05", ping + "," + notice + "," + list, `["a" 0 7 0]`},
		{"2025-03-26", notice, ``},
		{"2025-03-26", ping + "," + ping + ",1", `[7 -32600 7 0 null -32600]`},
		{"2025-03-26", `{"jsonrpc":"2.0","id":8,"method":"initialize"},{"id":9}`, `[8 -32600 9 -32600]`},
		{"2025-06-18", ping + "," + notice + "," + list, `["a" -32600 7 -32600]`},
	} {
		in := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + c.version +
			`","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n" + notice + "\n[" + c.items + "]\n"
		var out strings.Builder
		Must(t, ServeStdio(t.Context(), Config{}, strings.NewReader(in), &out))
		var got string
		for line := range strings.Lines(out.String()) {
			if strings.Contains(line, `"protocolVersion":"`+c.version) {
				continue
			}
			var answers []struct {
				ID    json.RawMessage
				Error struct{ Code int }
			}
			Must(t, json.Unmarshal([]byte(line), &answers))
			var each []string
			for _, a := range answers {
				each = append(each, fmt.Sprintf("%s %d", a.ID, a.Error.Code))
			}
			slices.Sort(each)
			got += fmt.Sprint(each)
		}
		if got != c.want {
			t.Errorf("%s [%s]: %s, want %s", c.version, c.items, got, c.want)
		}
	}
}

func TestBatchesOverHTTP(t *testing.T) {
	url, _ := Listen(t, Config{})
	for version, want := range map[string]string{"2025-03-26": `[{"jsonrpc":"2.0","id":7,"result"`, "2025-06-18": "not supported"} {
		body := strings.NewReader(`[{"jsonrpc":"2.0","id":7,"method":"ping"}]`)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
		Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		request.Header.Set("Mcp-Protocol-Version", version)
		response, err := http.DefaultClient.Do(request)
		Must(t, err)
		text, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s: %s, %v", version, text, err)
		}
	}
}
