// Package compilers learns what a language's own compiler makes of a source. It asks Python's through a few
// long-lived processes, which never run that source, and reads the diagnostics of Go and Cargo.
package compilers

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed worker.py
var workerSource string

const compileLimit = time.Minute

// Pool starts a process only when every one that it has is busy.
type Pool struct {
	Python string // the interpreter's path
	Dir    string // where it starts, which a version manager's shim goes by
	Env    []string

	mu   sync.Mutex
	idle []*worker
}

type worker struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// Compile implements lint.Compiler.
func (p *Pool) Compile(ctx context.Context, source []byte) (line int, message string, err error) {
	if ctx.Err() != nil { // or a stopped run would start a process for each file that is left
		return 0, "", context.Cause(ctx)
	}
	w, err := p.borrow()
	if err != nil {
		return 0, "", fmt.Errorf("cannot start %s: %w", p.Python, err)
	}
	ctx, cancel := context.WithTimeout(ctx, compileLimit)
	defer cancel()
	disarm := context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() })
	answer, err := w.ask(source)
	if !disarm() || err != nil {
		w.stop()
		return 0, "", fmt.Errorf("%s gave no answer", p.Python)
	}
	p.mu.Lock()
	p.idle = append(p.idle, w)
	p.mu.Unlock()

	line, _ = strconv.Atoi(answer[1])
	switch answer[0] {
	case "good":
		return 0, "", nil
	case "bad":
		return line, answer[2], nil
	}
	return 0, "", fmt.Errorf("%s could not compile the file: %s", p.Python, answer[2])
}

func (w *worker) ask(source []byte) ([]string, error) {
	if _, err := fmt.Fprintf(w.in, "%d\n%s", len(source), source); err != nil {
		return nil, err
	}
	line, err := w.out.ReadString('\n')
	if err != nil {
		return nil, err
	}
	answer := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
	if len(answer) != 3 {
		return nil, errors.New("unexpected answer")
	}
	return answer, nil
}

func (p *Pool) borrow() (*worker, error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		defer p.mu.Unlock()
		w := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return w, nil
	}
	p.mu.Unlock()
	cmd := exec.Command(p.Python, "-B", "-E", "-s", "-S", "-W", "ignore", "-c", workerSource)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{cmd: cmd, in: in, out: bufio.NewReader(out)}, cmd.Start()
}

func (w *worker) stop() {
	_ = w.in.Close()
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait() // it was killed, so the status says nothing
}

// Close ends the processes.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.stop()
	}
	p.idle = nil
}
