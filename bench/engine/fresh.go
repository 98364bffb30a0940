package main

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
)

const applying = `cat >/tmp/patch.diff
for way in 'git apply -v' 'git apply -v --3way' 'git apply -v --reject' 'patch --batch --forward --fuzz=5 -p1 -i'; do
	$way /tmp/patch.diff && exit
	git checkout -- .; git clean -fd
done
git apply --check --reverse /tmp/patch.diff`

// gradeAfresh takes the harness's steps in fewer calls than it makes, and does not wait for the container to stop.
func (b *bench) gradeAfresh(instance swebench.Instance, patch string) (resolved bool, err error) {
	if strings.TrimSpace(patch) == "" {
		return false, nil
	}
	out, err := exec.Command(b.engine, "run", "--detach", "--pull=never", "--stop-timeout=0", "--cap-add", "SYS_ADMIN",
		instance.Image, "tail", "-f", "/dev/null").Output()
	if err != nil {
		return false, fmt.Errorf("cannot start %s: %w", instance.Image, err)
	}
	container := strings.TrimSpace(string(out))
	defer func() { err = exec.Command(b.engine, "rm", "--force", container).Run() }()
	run := func(script, input string) (string, bool) {
		cmd := exec.Command(b.engine, "exec", "--interactive", "--workdir", instance.WorkDir, container, "bash", "-c", script)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		return string(out), err == nil
	}
	if _, applied := run(applying, patch); !applied {
		return false, nil
	}
	log, _ := run("cat >/eval.sh; bash /eval.sh </dev/null 2>&1", harness.Script(instance.Spec())) // its status means nothing
	return harness.Grade(instance.Spec(), log).Resolved(), nil
}
