package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/bench/internal/race"
)

const (
	probes     = 4
	writeEvery = 50 * time.Millisecond
	samples    = 40
	// Memory is flat if the last quarter's median is at most this many times the second's.
	mostGrowth = 1.15
	// settledAfter is the number of calls below which the heap is still finding its size.
	settledAfter = 5000
)

// questions each show the name of the function in probe file number #.
var questions = [][2]string{
	{"symbols", `{"operation":"find","name":"probe_#_v"}`},
	{"symbols", `{"operation":"overview","paths":["probe_#.py"]}`},
	{"read", `{"operation":"slice","path":"probe_#.py","whole_file":true}`},
	{"find_referencing_symbols", `{"target":"anchor_#"}`},
	{"symbols", `{"operation":"explain","target":"py:probe_#.py::anchor_#"}`},
	{"orient", `{"operation":"map","focus":"probe_#.py","limit":1}`},
	{"impact", `{"operation":"blast_radius","target":"anchor_#"}`},
}

// A soakRun has probe files whose functions are named for their version, so that an answer shows how old it is.
type soakRun struct {
	*bench
	written  [probes]atomic.Int64 // the versions whose writes have returned
	writes   int
	begun    atomic.Int64
	server   *exec.Cmd
	resident [samples]float64 // MiB
}

func (b *bench) soak() error {
	s := &soakRun{bench: b}
	for range probes {
		if err := s.write(); err != nil {
			return err
		}
	}
	url, err := s.start()
	if s.server.Process != nil {
		defer func() {
			_ = s.server.Process.Signal(syscall.SIGTERM)
			_ = s.server.Wait()
		}()
	}
	if err != nil {
		return err
	}
	began := time.Now()
	all, ctx := errgroup.WithContext(b.ctx)
	all.Go(func() error {
		for ctx.Err() == nil && s.begun.Load() < int64(b.calls) {
			if err := s.write(); err != nil {
				return err
			}
			time.Sleep(writeEvery)
		}
		return nil
	})
	for range b.clients {
		all.Go(func() error { return s.client(ctx, url) })
	}
	if err := all.Wait(); err != nil {
		return err
	}
	quarter := func(i int) float64 { return race.Median(s.resident[i*samples/4 : (i+1)*samples/4]) }
	fmt.Printf("%d clients made %d calls in %.0f s during %d writes, with no error and no stale answer.\n", b.clients, b.calls, time.Since(began).Seconds(), s.writes)
	fmt.Printf("Resident memory by quarter: %.0f, %.0f, %.0f and %.0f MiB.\n", quarter(0), quarter(1), quarter(2), quarter(3))
	if b.calls >= settledAfter && quarter(3) > mostGrowth*quarter(1) {
		return fmt.Errorf("memory grew from %.0f to %.0f MiB", quarter(1), quarter(3))
	}
	return nil
}

func (s *soakRun) start() (url string, err error) {
	s.server = s.command(s.winnow, "serve", "--root", s.root, "--transport", "http", "--port", "0")
	stderr, err := s.server.StderrPipe()
	if err == nil {
		err = s.server.Start()
	}
	if err != nil {
		return "", err
	}
	lines := bufio.NewReader(stderr)
	line, _ := lines.ReadString('\n')
	go func() { _, _ = io.Copy(os.Stderr, lines) }()
	url, serving := strings.CutPrefix(strings.TrimSpace(line), "winnow: serving ")
	if !serving {
		return "", fmt.Errorf("the server said: %s", line)
	}
	return url, nil
}

// write changes the next probe, by turns in place and by a rename. Its size stays, which is the hardest change to notice.
func (s *soakRun) write() error {
	probe, version := s.writes%probes, s.writes/probes
	path := filepath.Join(s.root, fmt.Sprintf("probe_%d.py", probe))
	target := path
	if version%2 == 0 {
		target = filepath.Join(s.dir, "draft")
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = fmt.Fprintf(file, "def anchor_%[1]d():\n    pass\n\n\ndef probe_%[1]d_v%08[2]d():\n    anchor_%[1]d()\n", probe, version); err == nil && target != path {
		err = os.Rename(target, path)
	}
	s.written[probe].Store(int64(version))
	s.writes++
	return err
}

func (s *soakRun) client(ctx context.Context, url string) error {
	session, err := s.connect(&sdk.StreamableClientTransport{Endpoint: url})
	if err != nil {
		return err
	}
	defer session.Close()
	for n := int(s.begun.Add(1)) - 1; n < s.calls && ctx.Err() == nil; n = int(s.begun.Add(1)) - 1 {
		question, probe := questions[n%len(questions)], n%probes
		written := s.written[probe].Load()
		text, err := s.ask(session, question[0], strings.ReplaceAll(question[1], "#", strconv.Itoa(probe)))
		if err != nil {
			return err
		} else if versionIn(text, probe) < written {
			return fmt.Errorf("%s is stale: version %d of probe %d had been written, but it said:\n%s", question, written, probe, text)
		}
		if sample := n * samples / s.calls; sample != (n+1)*samples/s.calls {
			if s.resident[sample], err = race.ResidentMiB(s.server.Process.Pid); err != nil {
				return err
			}
		}
	}
	return nil
}

var probeName = regexp.MustCompile(`probe_(\d)_v(\d{8})`)

// versionIn is the oldest version of a probe that an answer shows, or -1.
func versionIn(text string, probe int) int64 {
	oldest := int64(-1)
	for _, match := range probeName.FindAllStringSubmatch(text, -1) {
		if version, _ := strconv.ParseInt(match[2], 10, 64); match[1] == strconv.Itoa(probe) && (oldest < 0 || version < oldest) {
			oldest = version
		}
	}
	return oldest
}
