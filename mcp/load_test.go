package mcp

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

func emptyRoot(t *testing.T) Config {
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	return Config{Roots: []string{t.TempDir()}, NoAutoIndex: true}
}

// A waiter is a tool that works until it is released or stopped.
type waiter struct{ began, stopped, release chan struct{} }

func newWaiter() waiter {
	return waiter{make(chan struct{}, 100), make(chan struct{}, 100), make(chan struct{})}
}

func (w waiter) tool() *tool {
	return &tool{name: "wait", operations: only("", func(c call) (reply, error) {
		w.began <- struct{}{}
		select {
		case <-w.release:
		case <-c.ctx.Done():
			w.stopped <- struct{}{}
		}
		return reply{text: "finished"}, nil
	})}
}

func TestAPanicFailsItsCallAlone(t *testing.T) {
	config := emptyRoot(t)
	config.MaxConcurrency = 1
	client := Dial(t, config, &tool{name: "broken", operations: only("", func(call) (reply, error) { panic("oops") })})
	if text, failed := client.Ask("broken", `{}`); !failed || !strings.Contains(text, "oops") {
		t.Errorf("the broken call gave %s", text)
	}
	if text, failed := client.Ask("capabilities", `{}`); failed {
		t.Errorf("the next call gave %s", text)
	}
}

func TestCallsOverlapUpToTheLimitAndTheirTimeStartsWithTheirWork(t *testing.T) {
	config := emptyRoot(t)
	config.MaxConcurrency = 3
	synctest.Test(t, func(t *testing.T) {
		w := newWaiter()
		client := Dial(t, config, w.tool())
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() {
				if text, failed := client.Ask("wait", `{}`); !failed || !strings.Contains(text, "30s (--call-limit)") || !strings.Contains(text, "--recache-grace") {
					t.Errorf("a call past its limit gave %s", text)
				}
			})
		}
		for _, want := range [][2]int{{3, 0}, {5, 3}, {5, 5}} {
			synctest.Wait()
			if got := [2]int{len(w.began), len(w.stopped)}; got != want {
				t.Errorf("begun and stopped: %v, want %v", got, want)
			}
			time.Sleep(31 * time.Second)
		}
		calls.Wait()
	})
}

func post(ctx context.Context, url, body string, headers ...string) (*http.Response, string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	request.Close, request.Header = true, http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Add(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response, string(text), err
}

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	callWait   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait"}}`
)

func TestCancellingStopsTheWork(t *testing.T) {
	config, w := emptyRoot(t), newWaiter()
	config.CallLimit = time.Hour
	url, _ := Listen(t, config, w.tool())
	for _, client := range []Client{Dial(t, config, w.tool()), Connect(t, &sdk.StreamableClientTransport{Endpoint: url})} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = client.CallTool(ctx, &sdk.CallToolParams{Name: "wait"}) }()
		<-w.began
		cancel()
		<-w.stopped
	}

	// A client of the older protocol keeps its connection, and sends a notification. Another client's call has the same id.
	var sessions [2]string
	var answers [2]chan string
	for i := range sessions {
		response, _, err := post(t.Context(), url, initialize)
		Must(t, err)
		sessions[i], answers[i] = sessionHeader+": "+response.Header.Get(sessionHeader), make(chan string, 1)
		go func() {
			_, text, _ := post(t.Context(), url, callWait, sessions[i])
			answers[i] <- text
		}()
		<-w.began
	}
	_, _, err := post(t.Context(), url, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, sessions[0])
	Must(t, err)
	<-w.stopped
	close(w.release)
	if first, second := <-answers[0], <-answers[1]; strings.Contains(first, "finished") || !strings.Contains(second, "finished") {
		t.Errorf("the cancelled call gave %s, and the other %s", first, second)
	}
}

func TestADrainFinishesTheCallsInFlight(t *testing.T) {
	w := newWaiter()
	url, drain := Listen(t, emptyRoot(t), w.tool())
	go func() {
		<-w.began
		drain()
		for err := error(nil); err == nil; {
			_, _, err = post(t.Context(), url, initialize)
		}
		close(w.release)
	}()
	if _, text, err := post(t.Context(), url, callWait); !strings.Contains(text, "finished") {
		t.Errorf("the call gave %s, %v", text, err)
	}
}

func TestHTTPRefusesOtherSitesAndLargeBodies(t *testing.T) {
	url, _ := Listen(t, emptyRoot(t))
	for header, want := range map[string]int{
		"Host: localhost:1": 200, "Host: [::1]": 200, "Origin: http://localhost:3000": 200, "Origin: https://127.0.0.1": 200,
		"Host: other.invalid": 403, "Host: localhost.other.invalid:80": 403, "Host: 127.0.0.2": 403,
		"Origin: http://other.invalid": 403, "Origin: null": 403, "Origin: http://localhost@other.invalid": 403,
	} {
		response, _, err := post(t.Context(), url, initialize, header)
		Must(t, err)
		if response.StatusCode != want {
			t.Errorf("%s: status %d, want %d", header, response.StatusCode, want)
		}
	}
	response, _, err := post(t.Context(), url, initialize+strings.Repeat(" ", maxRequestBytes))
	if Must(t, err); response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a large body: status %d", response.StatusCode)
	}
	if err := ServeHTTP(t.Context(), Config{}, publicListener{}); err == nil || !strings.Contains(err.Error(), "not a loopback address") {
		t.Errorf("a listener on every address: %v", err)
	}
}

// A publicListener only claims to listen on every address.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }
func (publicListener) Close() error   { return nil }

func TestStdioOutlivesBadLinesAndAnswersBeforeItEnds(t *testing.T) {
	lines := []string{
		"\ufeff" + initialize + "\r", "", "not JSON", "[]", strings.Repeat("x", maxRequestBytes+1), `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"capabilities"}}`,
	}
	var out strings.Builder
	Must(t, ServeStdio(t.Context(), emptyRoot(t), strings.NewReader(strings.Join(lines, "\n")), &out))
	for _, want := range []string{"serverInfo", "is not JSON", "one JSON-RPC 2.0 message", "at most 4 MiB", "winnow receipt"} {
		if strings.Count(out.String(), want) != 1 {
			t.Errorf("want %q once in %s", want, &out)
		}
	}
}

func TestOnlyTheRecentRepositoriesStayOpenButNoneClosesUnderACall(t *testing.T) {
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	r := newRepos(true, log.New(t.Output(), "", 0))
	defer r.close()
	borrow := func(root string) (*navigate.Repo, func()) {
		repo, release, err := r.borrow(root)
		Must(t, err)
		return repo, release
	}
	held, releaseHeld := borrow(testkit.Repo(t, map[string]string{"a.py": "def held(): pass\n"}))
	oldest, favourite := r.recent[0], t.TempDir()
	kept, release := borrow(favourite)
	release()
	for i := range 3 * mostOpen {
		_, release := borrow(t.TempDir())
		release()
		again, release := borrow(favourite)
		if release(); again != kept || len(r.recent) > mostOpen {
			t.Fatalf("after %d others, %d are open, and the favourite stayed open: %v", i+1, len(r.recent), again == kept)
		}
	}
	found, err := held.FindSymbol(t.Context(), navigate.FindRequest{Name: "held"})
	if err != nil || found.Total != 1 || oldest.holders.Load() < 1 {
		t.Errorf("the repository in use gave %v, %v", found, err)
	}
	releaseHeld()
	if r.close(); oldest.holders.Load() != 0 {
		t.Errorf("%d holders are left", oldest.holders.Load())
	}
}

func TestIndexingStartsWithoutACall(t *testing.T) {
	config := emptyRoot(t)
	config.NoAutoIndex = false
	testkit.WriteFiles(t, config.Roots[0], map[string]string{"a.py": "def a(): pass\n"})
	Dial(t, config)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		repo, err := navigate.Open(config.Roots[0], navigate.Options{})
		Must(t, err)
		status, err := repo.Status(t.Context())
		if _ = repo.Close(); err == nil && status.Current {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the index was not built: ", status, err)
		}
	}
}
