package mcp_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/mcp"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

func toJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	mcp.Must(t, err)
	return string(text)
}

func TestSnapshotOfTheSchemasAndTheirSizes(t *testing.T) {
	manual, err := os.ReadFile("../docs/mcp.md")
	mcp.Must(t, err)
	for _, set := range append(allSets, "ast,ctxo") {
		tools := mcp.Dial(t, mcp.Config{Tools: strings.Split(set, ",")}).List()
		if size := fmt.Sprintf("| `%s` | %d | %d |", set, len(tools), (len(toJSON(t, tools))+3)/4); !bytes.Contains(manual, []byte(size)) {
			t.Errorf("docs/mcp.md lacks the row %s", size)
		}
		if set == "ast,ctxo" {
			tools = slices.DeleteFunc(tools, func(tool *sdk.Tool) bool { return tool.Name != "search_symbols" })
		}
		text, err := json.MarshalIndent(tools, "", " ")
		mcp.Must(t, err)
		testkit.Snapshot(t, "testdata/tools-"+strings.ReplaceAll(set, ",", "-")+".json", string(text)+"\n", *update)
	}
}

// serveHTTP starts the command on a free port. nextLine reads its diagnostics.
func serveHTTP(t *testing.T, args ...string) (url string, nextLine func() string) {
	cmd := exec.Command("winnow", append([]string{"serve", "--transport", "http", "--port", "0"}, args...)...)
	stderr, err := cmd.StderrPipe()
	mcp.Must(t, err)
	mcp.Must(t, cmd.Start())
	t.Cleanup(func() {
		mcp.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		mcp.Must(t, cmd.Wait())
	})
	lines := bufio.NewScanner(stderr)
	nextLine = func() string {
		mcp.Must(t, stderr.(*os.File).SetReadDeadline(time.Now().Add(time.Minute)))
		lines.Scan()
		return lines.Text()
	}
	url, serving := strings.CutPrefix(nextLine(), "winnow: serving ")
	if !serving {
		t.Fatalf("the server said: %s", url)
	}
	return url, nextLine
}

func TestTheTypeScriptSDKListsAndCallsEveryTool(t *testing.T) {
	installed := testkit.Installed(t, "node")
	script, err := filepath.Abs("testdata/client.mjs")
	mcp.Must(t, err)
	root := shop(t)
	winnow(t, root, "index")
	reference := mcp.Dial(t, mcp.Config{Roots: []string{root}, Tools: allSets})
	var calls []any
	for _, r := range rows() {
		calls = append(calls, map[string]any{"name": r.tool, "arguments": json.RawMessage(r.arguments)})
	}
	args := []string{"--root", root, "--tools", strings.Join(allSets, ",")}
	url, _ := serveHTTP(t, args...)
	for transport, job := range map[string]map[string]any{
		"stdio": {"command": "winnow", "args": append([]string{"serve"}, args...), "calls": calls},
		"http":  {"url": url, "calls": calls},
	} {
		node := exec.Command(testkit.Need(t, "node"), script)
		node.Dir, node.Stdin, node.Stderr = installed, strings.NewReader(toJSON(t, job)), os.Stderr
		out, err := node.Output()
		mcp.Must(t, err)
		var got struct {
			Tools, Errors []string
			Results       []struct{ Content []struct{ Text string } }
			Status        string
		}
		mcp.Must(t, json.Unmarshal(out, &got))
		if len(got.Tools) != len(reference.List()) || len(got.Errors) > 0 || got.Status == "" {
			t.Errorf("%s: tools %q, errors %q, status %q", transport, got.Tools, got.Errors, got.Status)
		}
		for i, r := range rows() { // which the parity test holds to be every operation
			if want, _ := reference.Ask(r.tool, r.arguments); got.Results[i].Content[0].Text != want {
				t.Errorf("%s: %s %s gave %v, want %s", transport, r.tool, r.arguments, got.Results[i], want)
			}
		}
	}
}

func TestAnHTTPServerRestartsOnTheSameSocketWhenItsBinaryIsReplaced(t *testing.T) {
	root, dir := shop(t), t.TempDir()
	binary, marker, built := filepath.Join(dir, "winnow"), filepath.Join(dir, "ran"), testkit.Need(t, "winnow")
	mcp.Must(t, os.Symlink(built, binary))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	url, nextLine := serveHTTP(t, "--root", root)
	client := mcp.Connect(t, &sdk.StreamableClientTransport{Endpoint: url})
	for _, c := range []struct {
		content string
		says    []string
	}{
		{"half a download", []string{"restarting", "cannot restart", url}},
		{fmt.Sprintf("#!/bin/sh\n: >'%s'\nexec '%s' \"$@\"\n", marker, built), []string{"restarting", url}},
	} {
		mcp.Must(t, os.WriteFile(binary+".new", []byte(c.content), 0o755))
		mcp.Must(t, os.Rename(binary+".new", binary))
		for _, want := range c.says {
			if line := nextLine(); !strings.Contains(line, want) {
				t.Fatalf("the server said %q, want %q", line, want)
			}
		}
		if text, failed := client.Ask("capabilities", `{}`); failed {
			t.Fatal(text)
		}
	}
	_, err := os.Stat(marker)
	mcp.Must(t, err)
}
