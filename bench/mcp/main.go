// Command mcp measures winnow's MCP server on a copy of a real repository, and prints Markdown.
//
//	go run ./bench/mcp -symbol NAME CLONE   warm calls beside git grep and the peers
//	go run ./bench/mcp -calls 10000 CLONE   many clients on loopback while files change
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

type bench struct {
	ctx                    context.Context
	dir, root              string
	winnow, agentless, ast string
	symbol                 string
	runs, calls, clients   int
}

func main() {
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.symbol, "symbol", "", "time warm calls about this function or class")
	flag.IntVar(&b.runs, "runs", 21, "runs of each warm call")
	flag.StringVar(&b.agentless, "agentless-mcp-server", "", "that peer's command, if it is to take part")
	flag.StringVar(&b.ast, "ast-mcp", "", "that peer's command, if it is to take part; it finds no references")
	flag.IntVar(&b.calls, "calls", 0, "make this many calls while files change")
	flag.IntVar(&b.clients, "clients", 16, "clients that share those calls")
	flag.StringVar(&b.winnow, "winnow", "", "the binary (default: built from this checkout)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 || b.symbol == "" && b.calls < 1 || min(b.runs, b.clients) < 1 {
		log.Fatal("usage: mcp [-symbol NAME] [-calls N] [flags] CLONE")
	}
	if err := race.InFolder(&b.winnow, func(dir string) error { return b.run(dir, flag.Arg(0)) }); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(dir, clone string) (err error) {
	b.dir = dir
	b.root = filepath.Join(b.dir, "repo")
	_, err = git.Run(b.ctx, ".", "clone", "--quiet", "--shared", "--", clone, b.root)
	if err == nil && b.symbol != "" {
		err = b.warmCalls()
	}
	if err == nil && b.calls > 0 {
		err = b.soak()
	}
	return err
}

// command keeps a program's caches in the benchmark's folder, and its downloads off.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	home := filepath.Join(b.dir, "home")
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CACHE_HOME=" + home, "WINNOW_CACHE_DIR=" + filepath.Join(home, "winnow"),
		"AGENTLESS_MCP_NO_DOWNLOAD=1", "AGENTLESS_MCP_NO_AUTO_WARM=1",
	}
	return cmd
}

func (b *bench) connect(transport sdk.Transport) (*sdk.ClientSession, error) {
	return sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil).Connect(b.ctx, transport, nil)
}

func (b *bench) ask(session *sdk.ClientSession, tool, arguments string) (string, error) {
	result, err := session.CallTool(b.ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "", err
	}
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok && result.IsError {
			return "", fmt.Errorf("%s %s: %s", tool, arguments, text.Text)
		} else if ok {
			return text.Text, nil
		}
	}
	return "", errors.New(tool + " gave no text")
}
