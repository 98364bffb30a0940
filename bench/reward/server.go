package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a call waits before its answer counts as lost.
const patience = 10 * time.Minute

type task struct {
	ID         string          `json:"instance_id"`
	Repo       string          `json:"repo"`
	BaseCommit string          `json:"base_commit"`
	TestPatch  string          `json:"test_patch"`
	FailToPass json.RawMessage `json:"FAIL_TO_PASS"`
	PassToPass json.RawMessage `json:"PASS_TO_PASS"`
	Reference  string          `json:"patch"`

	clone string
}

type answer struct {
	ID         int64  `json:"id"`
	Instance   string `json:"instance_id"`
	Status     string `json:"status"`
	Reason     string `json:"reason"`
	Error      string `json:"error"`
	Applied    bool   `json:"applied"`
	Cached     bool   `json:"cached"`
	FailToPass tally  `json:"fail_to_pass"`
	PassToPass tally  `json:"pass_to_pass"`
}

type tally struct{ Passed int }

// A server is never restarted, so that a crash or a lost answer fails the benchmark.
type server struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	writing sync.Mutex
	lastID  atomic.Int64
	waiting sync.Map // from an id to its chan answer
	ended   chan struct{}
	err     error // why it ended, if that was a fault
}

// environment is the same for both contestants. With the caller's PYTHONDONTWRITEBYTECODE, only the bare command would be slow.
func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
}

func (b *bench) serve(cache string, flags ...string) (*server, error) {
	cmd := exec.CommandContext(b.ctx, b.winnow, append([]string{"reward", "--serve"}, flags...)...)
	cmd.Env, cmd.Stderr = append(environment(), "WINNOW_CACHE_DIR="+cache), os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{cmd: cmd, stdin: stdin, ended: make(chan struct{})}
	go func() {
		s.err = s.deliver(json.NewDecoder(stdout))
		close(s.ended)
		_, _ = io.Copy(io.Discard, stdout) // lets it finish after a fault
	}()
	return s, nil
}

func (s *server) deliver(answers *json.Decoder) error {
	for answers.More() {
		var a answer
		if err := answers.Decode(&a); err != nil {
			return err
		}
		caller, found := s.waiting.LoadAndDelete(a.ID)
		if !found {
			return fmt.Errorf("nobody waits for the answer %+v", a)
		}
		caller.(chan answer) <- a
	}
	return nil
}

func (s *server) ask(t *task, patch string) (answer, error) {
	id, reply := s.lastID.Add(1), make(chan answer, 1)
	s.waiting.Store(id, reply)
	s.writing.Lock()
	err := json.NewEncoder(s.stdin).Encode(map[string]any{"id": id, "task": t, "repo": t.clone, "patch": patch})
	s.writing.Unlock()
	if err != nil {
		return answer{}, err
	}
	select {
	case a := <-reply:
		return a, nil
	case <-s.ended:
		return answer{}, cmp.Or(s.err, errors.New("the server ended before it answered"))
	case <-time.After(patience):
		return answer{}, fmt.Errorf("call %d got no answer", id)
	}
}

func (s *server) close() error {
	closing := s.stdin.Close()
	<-s.ended
	return errors.Join(closing, s.err, s.cmd.Wait())
}
