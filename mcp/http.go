package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const sessionHeader = "Mcp-Session-Id"

// ServeHTTP serves streamable HTTP at /mcp, and closes the listener. There is no authentication, so the
// listener must be on a loopback address. When ctx ends it finishes the calls in flight and returns nil.
func ServeHTTP(ctx context.Context, config Config, listener net.Listener) error {
	defer listener.Close()
	address, ok := listener.Addr().(*net.TCPAddr)
	if !ok || !address.IP.IsLoopback() {
		return fmt.Errorf("%s is not a loopback address, and the server has no authentication", listener.Addr())
	}
	s, err := newServer(config, "")
	if err != nil {
		return err
	}
	defer s.close()
	return s.serveHTTP(ctx, listener, address.IP)
}

func (s *server) serveHTTP(ctx context.Context, listener net.Listener, bound net.IP) error {
	// Without sessions, an idle client costs no memory, and carries on after a restart.
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.protocol }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes,
	})
	routes := http.NewServeMux()
	calls := &cancellable{next: protocol, serving: ctx}
	routes.Handle("/mcp", calls)
	routes.Handle("/mcp/{$}", calls)
	web := &http.Server{Handler: localOnly(bound, routes), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute, ErrorLog: s.log}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.log.Printf("serving http://%s/mcp", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute+s.config.CallLimit+s.config.RecacheGrace)
	defer stop()
	if err := web.Shutdown(draining); err != nil {
		s.log.Printf("gave up on the requests in flight: %v", err)
	}
	return nil
}

// localOnly keeps web pages out: their requests carry their own site as Origin or, once its name is rebound, as Host.
func localOnly(bound net.IP, next http.Handler) http.Handler {
	isLocal := func(u *url.URL) bool {
		ip := net.ParseIP(u.Hostname())
		return strings.EqualFold(u.Hostname(), "localhost") || ip.Equal(bound) || ip.Equal(net.IPv6loopback) || ip.Equal(net.IPv4(127, 0, 0, 1))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local := isLocal(&url.URL{Host: r.Host})
		for _, text := range r.Header.Values("Origin") {
			origin, err := url.Parse(text)
			local = local && err == nil && isLocal(origin)
		}
		if !local {
			http.Error(w, "Host and Origin must name this machine's loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// cancellable stops a call when its client hangs up or cancels it, which the SDK does not do without sessions.
// It gives each client a session id only to tell their request ids apart.
type cancellable struct {
	next    http.Handler
	serving context.Context
	calls   sync.Map // from a callName to its context.CancelFunc
}

type callName struct{ session, id string }

func (c *cancellable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("a request may have at most %d MiB", maxRequestBytes>>20), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the request was cut short", http.StatusBadRequest)
		return
	}
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(body, &message) // the SDK says what is wrong with it
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	switch session := r.Header.Get(sessionHeader); {
	case message.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case message.Method == endlessMethod:
		defer context.AfterFunc(c.serving, cancel)()
	case message.Method == "tools/call" && session != "":
		name := callName{session, string(message.ID)}
		c.calls.Store(name, cancel)
		defer c.calls.Delete(name)
	case message.Method == "notifications/cancelled":
		if stop, found := c.calls.Load(callName{session, string(message.Params.RequestID)}); found {
			stop.(context.CancelFunc)()
		}
	}
	r = r.WithContext(endingCalls(ctx))
	r.Body = io.NopCloser(bytes.NewReader(body))
	c.next.ServeHTTP(w, r)
}
