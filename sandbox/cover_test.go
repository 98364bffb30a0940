package sandbox

import (
	"slices"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/patchwinnow/winnow/internal/sys/proc"
)

func TestAMountThatGoesDuringARunDoesNotStopIt(t *testing.T) {
	home := t.TempDir()
	plan := &coverPlan{folders: []string{home, home + "/gone"}, stage: t.TempDir()}
	c := &cover{plan, writable{dir: t.TempDir(), lower: &plan.layers}}
	mounts, err := c.reset("")
	if err != nil || !slices.ContainsFunc(mounts, func(m proc.Mount) bool { return m.Target == home }) {
		t.Errorf("got %v and %v, want a mount on %s", mounts, err, home)
	}
	plan.folders = plan.folders[1:]
	if _, err := c.reset(""); err == nil {
		t.Error("a folder that nothing else covers was passed over")
	}
}

func TestARunningContainerIsNotCovered(t *testing.T) {
	got := withMounts([]string{"/home/u", "/home/u/dev/checkout", "/tmp"}, []*mountinfo.Info{
		{Mountpoint: "/", FSType: "overlay"}, {Mountpoint: "/data", FSType: "ext4"}, {Mountpoint: "/home/u/data", FSType: "nfs"},
		{Mountpoint: "/home/u/dev", FSType: "overlay"}, {Mountpoint: "/tmp/c/merged", FSType: "overlay"}, {Mountpoint: "/tmp/c/net", FSType: "nsfs"},
	})
	if want := []string{"/home/u", "/home/u/data", "/home/u/dev", "/tmp"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
