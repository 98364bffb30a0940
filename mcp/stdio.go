package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves one client, a message on each line. It returns nil once in has
// ended and every call is answered, or once ctx has ended, which stops the calls.
// With several roots, a call that names none gets the one that holds the working directory.
// Started in a linked worktree of a root's repository, it serves that too, and by default.
func ServeStdio(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	s, err := newServer(config, ".")
	if err != nil {
		return err
	}
	defer s.close()
	return s.serveLines(ctx, in, out)
}

func (s *server) serveLines(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := s.protocol.Run(endingCalls(ctx), newLineConnection(in, out)); ctx.Err() == nil {
		return err
	}
	return nil
}

// A lineConnection stands in for the SDK's own, which ends the session
// at a malformed line, and drops the calls in flight at the end of the input.
type lineConnection struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	ending   error // why messages was closed
	closed   chan struct{}
	close    func()

	mu         sync.Mutex // guards the three below
	out        io.Writer
	unanswered map[jsonrpc.ID]*batch // nil for a call on a line of its own
	batches    bool                  // the agreed version has them
	answered   chan struct{}
}

func newLineConnection(in io.Reader, out io.Writer) *lineConnection {
	c := &lineConnection{
		in: bufio.NewReader(in), messages: make(chan jsonrpc.Message), closed: make(chan struct{}),
		out: out, unanswered: map[jsonrpc.ID]*batch{}, answered: make(chan struct{}, 1),
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	return c
}

func (c *lineConnection) Connect(context.Context) (sdk.Connection, error) {
	go func() {
		c.ending = c.receive()
		close(c.messages)
	}()
	return c, nil
}

func (c *lineConnection) SessionID() string { return "" }

func (c *lineConnection) Close() error {
	c.close()
	return nil
}

func (c *lineConnection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, more := <-c.messages:
		if !more {
			return nil, c.ending
		}
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	}
}

func (c *lineConnection) receive() (err error) {
	for err == nil {
		var line []byte
		line, err = c.nextLine()
		for _, message := range c.decode(line) {
			select {
			case c.messages <- message:
			case <-c.closed:
				return io.EOF
			}
		}
	}
	for c.owesAnswers() {
		select {
		case <-c.answered:
		case <-c.closed:
			return io.EOF
		}
	}
	return err
}

// nextLine keeps little more of a line than a request may have.
func (c *lineConnection) nextLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = c.in.ReadSlice('\n'); len(line) <= maxRequestBytes {
			line = append(line, part...)
		}
	}
	return line, err
}

// decode returns nil for a blank line, and for one that it has refused.
func (c *lineConnection) decode(line []byte) []jsonrpc.Message {
	if len(line) > maxRequestBytes {
		c.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may have at most %d MiB", maxRequestBytes>>20))
		return nil
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil
	}
	if !json.Valid(line) {
		c.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON")
		return nil
	}
	var items []json.RawMessage
	if line[0] == '[' && json.Unmarshal(line, &items) == nil && len(items) > 0 {
		return c.decodeBatch(items)
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		c.refuse(line, jsonrpc.CodeInvalidRequest, "each line must be one JSON-RPC 2.0 message")
		return nil
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != endlessMethod {
		c.mu.Lock()
		if request.Method == "initialize" {
			c.batches = hasBatches(request)
		}
		fresh := c.expect(request.ID, nil)
		c.mu.Unlock()
		if !fresh {
			c.refuse(line, jsonrpc.CodeInvalidRequest, idInUse)
			return nil
		}
	}
	return []jsonrpc.Message{message}
}

const idInUse = "a call with this id is still at work"

// expect notes that a call is owed an answer, unless its id is in use. The caller holds mu.
func (c *lineConnection) expect(id jsonrpc.ID, b *batch) bool {
	_, used := c.unanswered[id]
	if !used {
		c.unanswered[id] = b
	}
	return !used
}

// endlessMethod is answered only when its client leaves, so nothing may wait for it.
const endlessMethod = "subscriptions/listen"

func (c *lineConnection) refuse(message []byte, code int, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.out, "%s\n", errorAnswer(message, code, reason))
}

// errorAnswer bears the message's id if it has one, so that its sender stops waiting.
func errorAnswer(message []byte, code int, reason string) []byte {
	var sent struct{ ID json.RawMessage }
	if json.Unmarshal(message, &sent) != nil || len(sent.ID) == 0 || !bytes.ContainsAny(sent.ID[:1], `"-0123456789`) {
		sent.ID = []byte("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, sent.ID, code, reason)
}

func (c *lineConnection) owesAnswers() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.unanswered) > 0
}

func (c *lineConnection) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	text := fmt.Appendf(nil, "%s\n", line)
	if response, ok := message.(*jsonrpc.Response); ok {
		if b := c.unanswered[response.ID]; b != nil {
			b.answers, b.waiting = append(b.answers, line), b.waiting-1
			text = b.line()
		}
		delete(c.unanswered, response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	if len(text) > 0 {
		_, err = c.out.Write(text)
	}
	return err
}
