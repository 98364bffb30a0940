package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A batch gathers the answers to one line's array of messages, since they go back as one array.
type batch struct {
	answers [][]byte
	waiting int
}

// line is empty while calls are at work, and for a batch of notifications.
func (b *batch) line() []byte {
	if b.waiting > 0 || len(b.answers) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]\n", bytes.Join(b.answers, []byte(",")))
}

// hasBatches reports whether an initialize request asks for a version from before batches were dropped.
// The server agrees to either.
func hasBatches(initialize *jsonrpc.Request) bool {
	var params struct{ ProtocolVersion string }
	_ = json.Unmarshal(initialize.Params, &params) // the SDK says what is wrong with it
	return params.ProtocolVersion == "2024-11-05" || params.ProtocolVersion == "2025-03-26"
}

// decodeBatch returns the messages to act on. Each call that is refused gets an error of its own, so that none hangs.
func (c *lineConnection) decodeBatch(items []json.RawMessage) (messages []jsonrpc.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := &batch{}
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		request, _ := message.(*jsonrpc.Request)
		var reason string
		switch {
		case err != nil:
			reason = "each item must be one JSON-RPC 2.0 message"
		case request == nil || !request.IsCall():
			if !c.batches {
				continue
			}
		case !c.batches:
			reason = "only protocol versions 2024-11-05 and 2025-03-26 have batches; send one message on each line"
		case request.Method == "initialize" || request.Method == endlessMethod:
			reason = request.Method + " cannot be part of a batch"
		case !c.expect(request.ID, b):
			reason = idInUse
		default:
			b.waiting++
		}
		if reason == "" {
			messages = append(messages, message)
		} else {
			b.answers = append(b.answers, errorAnswer(item, jsonrpc.CodeInvalidRequest, reason))
		}
	}
	if line := b.line(); line != nil {
		_, _ = c.out.Write(line) // a broken pipe ends the session at the next answer
	}
	return messages
}
