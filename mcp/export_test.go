package mcp

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// These helpers also serve the tests in package mcp_test, which need the command line.

func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Client is the Go SDK's.
type Client struct {
	*sdk.ClientSession
	t testing.TB
}

func Connect(t testing.TB, transport sdk.Transport) Client {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return Client{session, t}
}

// Dial starts a server on pipes, with any tools of the test's own.
func Dial(t testing.TB, config Config, extra ...*tool) Client {
	t.Helper()
	s, err := newServer(config, ".")
	Must(t, err)
	s.publish(extra)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	inBackground(t, func(ctx context.Context) error {
		defer s.close()
		defer serverOut.Close()
		return s.serveLines(ctx, serverIn, serverOut)
	})
	return Connect(t, &sdk.IOTransport{Reader: clientIn, Writer: clientOut})
}

// Listen starts a server on a free port, and returns its address and a way to make it drain.
func Listen(t testing.TB, config Config, extra ...*tool) (url string, drain func()) {
	t.Helper()
	s, err := newServer(config, "")
	Must(t, err)
	s.publish(extra)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	return "http://" + listener.Addr().String() + "/mcp", inBackground(t, func(ctx context.Context) error {
		defer s.close()
		return s.serveHTTP(ctx, listener, net.IPv4(127, 0, 0, 1))
	})
}

func inBackground(t testing.TB, serve func(context.Context) error) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Errorf("the server ended with: %v", err)
		}
	})
	return stop
}

// Ask calls a tool with arguments in JSON.
func (c Client) Ask(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Errorf("%s %s: %v", tool, arguments, err)
		return "", true
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func (c Client) List() []*sdk.Tool {
	c.t.Helper()
	list, err := c.ListTools(context.Background(), nil)
	Must(c.t, err)
	return list.Tools
}

// Operations names every operation of every set.
func Operations(t testing.TB) (names []string) {
	tools, err := toolsOf([]string{defaultSet, astSet, ctxoSet})
	Must(t, err)
	for _, tool := range tools {
		for _, op := range tool.operations {
			names = append(names, nameOf(tool, op))
		}
	}
	return names
}

// OperationOf is the one of Operations that a call reaches.
func OperationOf(t testing.TB, name, arguments string) string {
	tools, err := toolsOf([]string{defaultSet, astSet, ctxoSet})
	Must(t, err)
	for _, tool := range tools {
		if tool.name == name {
			op, _, err := tool.read([]byte(arguments))
			Must(t, err)
			return nameOf(tool, op)
		}
	}
	return ""
}

func nameOf(t *tool, op operation) string { return t.name + " " + op.name + "(" + op.takes + ")" }
