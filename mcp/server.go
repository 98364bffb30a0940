// Package mcp serves what package navigate knows over the Model Context Protocol. It is read-only:
// it writes nothing but its own index, and starts no program but git.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/internal/sys/version"
)

// Config says what a server may read, and within which limits. Zero fields mean the defaults.
type Config struct {
	// Roots are the repositories that may be read. With none, and no RootsFiles, every call is refused.
	Roots []string
	// RootsFiles each name more roots, one on a line. A change to one holds from the next call.
	RootsFiles []string
	// Tools names the sets to publish: "default" (the default), "ast" and "ctxo".
	Tools []string

	MaxConcurrency int           // calls at work at once: 8, and at most 64
	CallLimit      time.Duration // for one call's work: 30 seconds
	RecacheGrace   time.Duration // more time, only for indexing: 60 seconds; negative for none
	ResponseLimit  int           // bytes in an answer of the ctxo set: 8192
	NoAutoIndex    bool          // do not index in the background

	Log io.Writer // for diagnostics; nil drops them
}

const (
	mostConcurrent  = 64
	maxRequestBytes = 4 << 20
)

func (c Config) withDefaults() (Config, error) {
	c.MaxConcurrency = cmp.Or(c.MaxConcurrency, 8)
	c.CallLimit = cmp.Or(c.CallLimit, 30*time.Second)
	c.RecacheGrace = max(cmp.Or(c.RecacheGrace, time.Minute), 0)
	c.ResponseLimit = cmp.Or(c.ResponseLimit, 8192)
	if c.Log == nil {
		c.Log = io.Discard
	}
	switch {
	case c.MaxConcurrency < 1 || c.MaxConcurrency > mostConcurrent:
		return c, fmt.Errorf("the number of calls at once must be from 1 to %d, not %d", mostConcurrent, c.MaxConcurrency)
	case c.CallLimit < 0 || c.ResponseLimit < 0:
		return c, errors.New("the call limit and the response limit cannot be negative")
	}
	return c, nil
}

type server struct {
	config   Config
	log      *log.Logger
	roots    *roots
	repos    *repos
	slots    chan struct{} // one for each call at work
	protocol *sdk.Server
}

// newServer returns a server that its caller must close. One that knows its client's folder may take the root from it.
func newServer(config Config, clientFolder string) (*server, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	tools, err := toolsOf(config.Tools)
	if err != nil {
		return nil, err
	}
	s := &server{config: config, log: log.New(config.Log, "winnow: ", 0), slots: make(chan struct{}, config.MaxConcurrency)}
	if s.roots, err = newRoots(config, clientFolder, s.log); err != nil {
		return nil, err
	}
	s.repos = newRepos(!config.NoAutoIndex, s.log)
	s.protocol = sdk.NewServer(&sdk.Implementation{Name: "winnow", Version: version.String()}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	s.publish(tools)
	if slices.Contains(config.Tools, ctxoSet) {
		s.protocol.AddResource(statusResource())
	}
	if root, err := s.roots.choose(""); err == nil && !config.NoAutoIndex {
		// Opening it starts its indexing. If that fails, so will the first call, which can say why.
		if _, release, err := s.repos.borrow(root); err == nil {
			release()
		}
	}
	return s, nil
}

func (s *server) close() { s.repos.close() }

func (s *server) publish(tools []*tool) {
	unlisted := map[string]bool{}
	for _, t := range tools {
		s.protocol.AddTool(t.declaration(s.roots.several()), s.handler(t))
		unlisted[t.name] = t.unlisted
	}
	s.protocol.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && list != nil {
				list.Tools = slices.DeleteFunc(list.Tools, func(t *sdk.Tool) bool { return unlisted[t.Name] })
			}
			return result, err
		}
	})
}
