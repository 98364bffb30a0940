package mcp_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/patchwinnow/winnow/mcp"
)

func ExampleServeStdio() {
	config := mcp.Config{Roots: []string{"."}, Tools: []string{"default", "ast"}, NoAutoIndex: true}
	client := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`) // a real server passes os.Stdin
	if err := mcp.ServeStdio(context.Background(), config, client, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: {"jsonrpc":"2.0","id":1,"result":{}}
}
