// Package devserver runs Temporal's development server on loopback, for the fleet's tests and benchmark.
package devserver

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Server keeps its state in a folder, so it can be killed and started again.
type Server struct {
	Address     string
	binary, dir string
	cmd         *exec.Cmd
}

// Start runs the temporal binary on a free port, and returns once it serves.
func Start(binary, dir string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), binary: binary, dir: dir}
	if err := listener.Close(); err != nil {
		return nil, err
	}
	return s, s.start()
}

func (s *Server) start() error {
	output, err := os.Create(filepath.Join(s.dir, "temporal.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	ip, port, _ := net.SplitHostPort(s.Address)
	s.cmd = exec.Command(s.binary, "server", "start-dev", "--ip", ip, "--port", port, "--headless",
		"--db-filename", filepath.Join(s.dir, "temporal.db"), "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false", // it would report to its makers
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000")
	s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = []string{"HOME=" + s.dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}, output, output
	if err := s.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if err = s.ping(); err == nil {
			return nil
		}
	}
	s.Kill()
	said, _ := os.ReadFile(output.Name())
	return fmt.Errorf("the Temporal server did not start: %w\n%.2000s", err, said)
}

func (s *Server) ping() error {
	c, err := s.Dial()
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.DescribeTaskQueue(context.Background(), "ping", enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err
}

// Dial connects to the server.
func (s *Server) Dial() (client.Client, error) {
	return client.Dial(client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// Restart kills the server, and starts it again with the same address and state.
func (s *Server) Restart() error {
	s.Kill()
	return s.start()
}
