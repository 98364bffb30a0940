package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// objectReader reads blobs through one long-lived `git cat-file`.
type objectReader struct {
	mu     sync.Mutex
	dir    string
	env    []string
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func (o *objectReader) start() error {
	cmd := Call{Dir: o.dir, Env: o.env, Args: []string{"cat-file", "--batch"}}.command(context.Background())
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot run git: %w", err)
	}
	o.cmd, o.stdin, o.stdout = cmd, stdin, bufio.NewReaderSize(stdout, 64<<10)
	return nil
}

func (o *objectReader) read(id string) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	content, err := o.ask(id)
	// Ctrl-C ends the process too, and that must not pass for a file that cannot be read.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
		_ = o.stop() // it has failed already
		return o.ask(id)
	}
	return content, err
}

func (o *objectReader) ask(id string) ([]byte, error) {
	if o.cmd == nil {
		if err := o.start(); err != nil {
			return nil, err
		}
	}
	if _, err := io.WriteString(o.stdin, id+"\n"); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := o.stdout.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, fmt.Errorf("object %s is missing from the repository", id)
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	content := make([]byte, size+1) // a newline closes each object
	if _, err := io.ReadFull(o.stdout, content); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return content[:size:size], nil
}

func (o *objectReader) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stop()
}

func (o *objectReader) stop() error {
	if o.cmd == nil {
		return nil
	}
	err := errors.Join(o.stdin.Close(), o.cmd.Wait())
	o.cmd = nil
	return err
}

// Blobs reads blobs by their ids, through one process.
type Blobs struct{ objects objectReader }

// Blobs needs no commit, unlike a Snapshot. The caller closes the result.
func (r *Repo) Blobs() *Blobs { return &Blobs{objectReader{dir: r.Root, env: r.env}} }

// Read returns a blob's content.
func (b *Blobs) Read(id string) ([]byte, error) { return b.objects.read(id) }

// Close stops the process.
func (b *Blobs) Close() error { return b.objects.close() }
