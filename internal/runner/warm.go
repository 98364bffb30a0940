package runner

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrCannotFork means that a run has to start cold.
var ErrCannotFork = errors.New("this command cannot be forked from a warm process")

// prepareFork asks for a warm process where the command is one runner and nothing else, since the rest would not be run again.
func (s *Setup) prepareFork() {
	forkers := able[forker](s.possible)
	wraps := func(program string) bool { return program != "env" }
	if len(forkers) != 1 || len(s.plan.Steps) != 1 || slices.ContainsFunc(s.plan.Steps[0].Via, wraps) {
		s.err = ErrCannotFork
		return
	}
	forkers[0].Fork(s)
}

// A Server is the way to a command that was started with Options.ForkBefore. It forks one run at a time.
type Server struct {
	requests, replies *os.File
	lines             *bufio.Reader
}

// Serve comes before the command runs. The caller closes the server when the command ends, which ends a waiting Run.
func (c *Capture) Serve() (_ *Server, err error) {
	var ends []*os.File
	defer func() {
		if err != nil && len(ends) > 0 {
			err = errors.Join(err, ends[0].Close())
		}
	}()
	for _, name := range []string{"requests", "replies"} {
		name = filepath.Join(c.setup.hooks, name)
		if err := syscall.Mkfifo(name, 0o600); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCannotFork, err)
		}
		end, err := os.OpenFile(name, os.O_RDWR, 0) // for both, so that opening does not wait
		if err != nil {
			return nil, err
		}
		ends = append(ends, end)
	}
	return &Server{ends[0], ends[1], bufio.NewReader(ends[1])}, nil
}

// Await returns once the command is ready to fork. Until then, the tree must stay as it is.
func (s *Server) Await(limit time.Duration) error {
	_, err := s.reply(limit)
	return err
}

func (s *Server) reply(limit time.Duration) (status int, err error) {
	if err = s.replies.SetReadDeadline(time.Now().Add(limit)); err == nil {
		_, err = fmt.Fscanln(s.lines, &status)
	}
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrCannotFork, err)
	}
	return status, nil
}

// Run stands in for running the script of the one Capture that was started in scratch, and returns its exit status.
// Of env, only what the hooks read counts. After ErrCannotFork the server is of no more use.
func (s *Server) Run(scratch string, env []string, limit time.Duration) (status int, err error) {
	var reach, reports string
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "WINNOW_REACH="); found {
			reach = value
		}
	}
	entries, err := os.ReadDir(scratch)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), hooksPrefix) {
			reports = filepath.Join(scratch, entry.Name())
		}
	}
	_, asking := fmt.Fprintf(s.requests, "%s\x00%s\x00%s\n", scratch, reports, reach)
	if err = errors.Join(err, asking); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrCannotFork, err)
	}
	return s.reply(limit)
}

// Close may be called while Run waits.
func (s *Server) Close() error { return errors.Join(s.requests.Close(), s.replies.Close()) }
