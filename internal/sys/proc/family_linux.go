package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	adoptsOrphans = true
	pollInterval  = 20 * time.Millisecond
)

// family is the processes of one command. Since the supervisor adopts orphans,
// they are exactly its descendants.
type family struct {
	leader int
}

func newFamily(leader int) *family { return &family{leader: leader} }

// kernelListsChildren is false for kernels built without CONFIG_PROC_CHILDREN.
var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func (*family) members() []int {
	children := listedChildren
	if !kernelListsChildren() {
		children = scannedChildren()
	}
	members := children(os.Getpid())
	for i := 0; i < len(members); i++ {
		members = append(members, children(members[i])...)
	}
	return members
}

func listedChildren(pid int) []int {
	var children []int
	threads, _ := os.ReadDir(procPath(pid, "task")) // a process that has ended has none
	for _, thread := range threads {
		list, _ := os.ReadFile(procPath(pid, "task/"+thread.Name()+"/children"))
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

func scannedChildren() func(pid int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent, _ := sumFields(procPath(pid, "status"), "PPid")
			children[int(parent)] = append(children[int(parent)], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}

// holdMore reports whether the processes hold more than limit bytes that no
// file backs. Resource limits cannot do this job: they count each process
// alone, and count the address space that runtimes reserve and never use.
func (*family) holdMore(members []int, limit int64) bool {
	resident := make([]int64, len(members))
	var total int64
	for i, pid := range members {
		resident[i], _ = sumFields(procPath(pid, "status"), "RssAnon", "RssShmem", "VmSwap")
		total += resident[i]
	}
	if total<<10 <= limit {
		return false
	}
	// That sum counts a page once for each process sharing it. This one is exact, but slow.
	for i, pid := range members {
		if share, ok := sumFields(procPath(pid, "smaps_rollup"), "Pss_Anon", "Pss_Shmem", "SwapPss"); ok {
			total += share - resident[i]
		} else if now, _ := sumFields(procPath(pid, "status"), "RssAnon"); now == 0 {
			total -= resident[i] // it has ended meanwhile
		}
	}
	return total<<10 > limit
}

// sumFields adds up "Name: number" lines, and reports whether it found all of names.
func sumFields(path string, names ...string) (sum int64, complete bool) {
	text, _ := os.ReadFile(path)
	complete = true
	for _, name := range names {
		_, rest, found := strings.Cut(string(text), "\n"+name+":")
		complete = complete && found
		for field := range strings.FieldsSeq(rest) {
			number, _ := strconv.ParseInt(field, 10, 64)
			sum += number
			break
		}
	}
	return sum, complete
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
