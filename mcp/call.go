package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/calltime"
	"github.com/patchwinnow/winnow/navigate"
)

// A call is what an operation works with.
type call struct {
	arguments
	ctx           context.Context
	repo          *navigate.Repo
	responseLimit int
}

// A reply is what the client gets. It has failed if nothing that was asked for gave data.
type reply struct {
	text   string
	failed bool
}

// plain is the reply for a result of package navigate.
func plain(result interface{ Text() string }, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return reply{text: fitText(result.Text())}, nil
}

// sentence is an error as one line of bounded length.
func sentence(err error) string {
	const longest = 4000
	return render.Line(clip(strings.ReplaceAll(err.Error(), "\n", "; "), longest))
}

type callerKey struct{}

// endingCalls makes ctx end the tool calls that arrive under it. The SDK passes on a context's values, but not its end.
func endingCalls(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, ctx)
}

func (s *server) handler(t *tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if caller, ok := ctx.Value(callerKey{}).(context.Context); ok {
			defer context.AfterFunc(caller, cancel)()
		}
		answer, err := s.answer(ctx, t, request.Params.Arguments)
		if err != nil {
			answer = t.refusal(err)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.text}}, IsError: answer.failed}, nil
	}
}

// answer keeps its slot until the work has really stopped, so abandoned calls cannot pile up.
func (s *server) answer(ctx context.Context, t *tool, raw json.RawMessage) (answer reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Printf("%s failed: %v\n%s", t.name, cause, debug.Stack())
			err = fmt.Errorf("a fault in winnow stopped this call: %v", cause)
		}
	}()
	op, args, err := t.read(raw)
	if err != nil {
		return reply{}, err
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
	root, err := s.roots.choose(args.text(repoRoot))
	if err != nil {
		return reply{}, err
	}
	open := s.repos.borrow
	if args.flag("no_cache") {
		open = openUncached
	}
	repo, release, err := open(root)
	if err != nil {
		return reply{}, err
	}
	defer release()
	ctx, stop := calltime.Limit(ctx, s.config.CallLimit, s.config.RecacheGrace)
	defer stop()
	answer, err = op.run(call{args, ctx, repo, s.config.ResponseLimit})
	if ctx.Err() != nil { // work that was cut short may look whole
		return reply{}, context.Cause(ctx)
	}
	return answer, err
}
