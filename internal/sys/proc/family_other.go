//go:build !linux

package proc

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	adoptsOrphans = false
	pollInterval  = 200 * time.Millisecond
)

// family is the processes of one command. Orphans cannot be adopted here, so
// it remembers whom it has seen; one that leaves both its session and its
// parent between two looks is missed.
type family struct {
	leader   int
	resident map[int]int64 // bytes, by process id
}

func newFamily(leader int) *family { return &family{leader: leader} }

func (f *family) members() []int {
	// reap may collect ps before Output does; its text is complete all the same.
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=").Output()
	children, sizes := map[int][]int{}, map[int]int64{}
	var queue []int
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var kilobytes int64
		if _, err := fmt.Sscan(line, &pid, &parent, &kilobytes); err != nil {
			continue
		}
		children[parent], sizes[pid] = append(children[parent], pid), kilobytes<<10
		_, known := f.resident[pid]
		if session, _ := syscall.Getsid(pid); known || session == f.leader {
			queue = append(queue, pid)
		}
	}
	f.resident = map[int]int64{}
	for i := 0; i < len(queue); i++ {
		if _, seen := f.resident[queue[i]]; !seen {
			f.resident[queue[i]] = sizes[queue[i]]
			queue = append(queue, children[queue[i]]...)
		}
	}
	return slices.Collect(maps.Keys(f.resident))
}

// holdMore reports whether the processes have more than limit bytes resident.
func (f *family) holdMore(members []int, limit int64) bool {
	var total int64
	for _, pid := range members {
		total += f.resident[pid]
	}
	return total > limit
}
