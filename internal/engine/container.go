package engine

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// layersFolder is a volume, since an overlay cannot write to the container's own.
const layersFolder = "/.winnow"

// container lives until its input is closed, which the kernel does for us if this process is killed.
type container struct {
	owner  *owner
	name   string
	client *exec.Cmd
	input  io.Closer
	said   proc.Tail
}

// command runs the engine in the pool's own folder: podman marks a memory kill with a file "oom" wherever it was started.
func (p *Pool) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := p.engine.command(ctx, args...)
	cmd.Dir = p.owner.dir
	return cmd
}

func (p *Pool) startContainer(ctx context.Context) (c *container, err error) {
	c = &container{owner: p.owner, name: "winnow-" + strings.ToLower(rand.Text())}
	// SWE-bench's harness runs as root with SYS_ADMIN too. Without label=disable, SELinux would hide the shared folder.
	args := []string{
		"run", "--rm", "--interactive", "--pull=never", "--name", c.name, "--label", p.owner.label(), "--stop-timeout=0",
		"--user", "0:0", "--cap-add", "SYS_ADMIN", "--security-opt", "label=disable", "--volume", p.share + ":" + p.share,
	}
	if p.layered {
		// AppArmor's default profile forbids every mount. In return, commands run without SYS_ADMIN.
		args = append(args, "--volume", layersFolder, "--security-opt", "apparmor=unconfined")
	}
	if p.options.IsolateNet {
		args = append(args, "--network", "none")
	}
	if limit := strconv.FormatInt(p.options.Memory, 10); p.options.Memory > 0 {
		args = append(args, "--memory", limit, "--memory-swap", limit)
	}
	args = append(args, "--entrypoint", "/bin/sh", p.image.ID, filepath.Join(p.share, "idle.sh"))
	c.client = p.command(context.WithoutCancel(ctx), args...)
	c.client.Stderr = &c.said
	if c.input, err = c.client.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := c.client.StdoutPipe()
	if err == nil {
		err = c.client.Start()
	}
	if err != nil {
		return nil, p.engine.failed("run", err, "")
	}
	ready := make(chan error, 1)
	go func() {
		_, err := bufio.NewReader(output).ReadString('\n')
		ready <- err
	}()
	select {
	case err = <-ready:
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), c.stop())
	}
	if err != nil {
		stopping := c.stop()
		if strings.Contains(c.said.String(), "idle.sh") {
			return nil, Error{errors.New("the container does not see " + p.share + ": --engine needs an engine that can mount this machine's files")}
		}
		return nil, cmp.Or(stopping, p.engine.failed("run", errors.New("the container ended at once"), c.said.String()))
	}
	return c, nil
}

// stopLimit is how long a container may take to remove itself.
const stopLimit = 30 * time.Second

// stop ends every process of the container, and removes it.
func (c *container) stop() error {
	_ = c.input.Close() // Wait tells whether that worked
	overdue := time.AfterFunc(stopLimit, func() { _ = c.client.Process.Kill() })
	defer overdue.Stop()
	if c.client.Wait() == nil {
		return nil
	}
	return c.owner.removeContainers()
}
