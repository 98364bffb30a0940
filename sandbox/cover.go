package sandbox

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// cover is the shelter that lays an overlay over each of the user's folders, at its own path.
type cover struct {
	*coverPlan
	writable
}

// coverPlan is the same for all lanes that share a set-up.
type coverPlan struct {
	*territory
	folders []string
	stage   string   // empty folders to mount on
	layers  []string // what the set-up command left. Each holds a numbered folder for each of folders
}

func (p *Pool) newCover() (_ shelter, err error) {
	c := &cover{coverPlan: p.cover}
	if p.layers == nil {
		c.coverPlan, err = p.planCover("")
	} else if p.cover == nil { // the first lane, in Open
		p.cover, err = p.planCover(p.layers.target)
		c.coverPlan = p.cover
	}
	if err == nil {
		c.lower = &c.layers
		c.dir, err = os.MkdirTemp(p.base.slot.path(runName), "cover")
	}
	return c, err
}

// planCover leaves out what lies in the tree's own overlay at skip.
func (p *Pool) planCover(skip string) (*coverPlan, error) {
	plan := &coverPlan{territory: p.territory, stage: p.base.slot.path(runName + "/stage")}
	wanted := slices.DeleteFunc(slices.Concat(plan.guarded, plan.temporary), func(dir string) bool {
		_, inside := within(skip, dir)
		return inside
	})
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (ignore, stop bool) {
		_, inside := within(skip, m.Mountpoint)
		return inside || covers(plan.shared, m.Mountpoint), false
	})
	plan.folders = withMounts(wanted, mounts)
	return plan, err
}

// withMounts adds to the outermost folders what is mounted below them, which their overlays do not show.
// A running container's root and namespaces stay hidden, since no overlay could be laid on them.
func withMounts(wanted []string, mounts []*mountinfo.Info) []string {
	outer := outermost(slices.Clone(wanted))
	folders := slices.Clone(outer)
	for _, m := range mounts {
		holdsWanted := slices.ContainsFunc(wanted, func(dir string) bool { return covers([]string{m.Mountpoint}, dir) })
		if covers(outer, m.Mountpoint) && (m.FSType != "overlay" && m.FSType != "nsfs" || holdsWanted) {
			folders = append(folders, m.Mountpoint)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}

// probe mounts the cover as deep as it can get, since overlays stack only two high.
func (c *cover) probe(supervisor *proc.Supervisor, options string) error {
	deepest := *c
	deepest.caches = []string{c.stage + "/probe"}
	var err error
	for i := range c.folders {
		err = errors.Join(err, makeAll(filepath.Join(deepest.caches[0], strconv.Itoa(i), ".winnow")))
	}
	mounts, resetErr := deepest.reset(options)
	if err = errors.Join(err, resetErr); err == nil {
		err = supervisor.Mount(mounts)
	}
	return errors.Join(err, supervisor.Unmount())
}

func (c *cover) reset(options string) (mounts []proc.Mount, err error) {
	work := c.work()
	kept, err := c.clear()
	if err != nil {
		return nil, err
	}
	for i, folder := range c.folders {
		number := "/" + strconv.Itoa(i)
		// Another program's mount may go at any time, or be out of this user's reach. Its place is then still covered.
		mayGo, first := covers(c.folders, filepath.Dir(folder)), len(mounts)
		info, err := os.Stat(folder)
		if err != nil && mayGo {
			continue
		} else if err != nil {
			return nil, err
		}
		lower := []string{folder}
		if layers := filled(kept, number); layers != nil {
			// One layer may not lie inside another, as ours do in HOME, but it may lie inside another's overlay.
			beneath, unused := c.stage+number+"-beneath", work+number+"-beneath"
			mounts = append(mounts, overlayMount(beneath, lower, unused+"/upper", unused+"/work", options))
			lower, err = slices.Concat(layers, []string{beneath}), makeAll(beneath, unused+"/upper", unused+"/work")
		}
		upper := c.upper() + number
		if err := errors.Join(err, makeAll(upper, work+number, c.stage+number), os.Chmod(upper, info.Mode()|0o700)); err != nil {
			return nil, err
		}
		mounts = append(mounts, overlayMount(c.stage+number, lower, upper, work+number, options))
		for i := first; i < len(mounts); i++ {
			mounts[i].Optional = mayGo
		}
		mounts = append(mounts, proc.Mount{Source: c.stage + number, Target: folder})
	}
	for _, socket := range listeningSockets() {
		if covers(c.folders, socket) { // through an overlay, a socket leads to nobody
			mounts = append(mounts, proc.Mount{Source: socket, Target: socket, Optional: true})
		}
	}
	return mounts, nil
}

// filled lists the layers' folders of one number that hold anything.
func filled(layers []string, number string) (found []string) {
	for _, layer := range layers {
		if entries, _ := os.ReadDir(layer + number); len(entries) > 0 {
			found = append(found, layer+number)
		}
	}
	return found
}

func makeAll(dirs ...string) (err error) {
	for _, dir := range dirs {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	return err
}

// listeningSockets lists the paths of this machine's unix sockets, such as a database's or ssh-agent's.
func listeningSockets() (paths []string) {
	table, err := os.Open("/proc/net/unix")
	if err != nil {
		return nil
	}
	defer table.Close()
	for lines := bufio.NewScanner(table); lines.Scan(); {
		if _, path, named := strings.Cut(lines.Text(), " /"); named {
			paths = append(paths, "/"+path)
		}
	}
	return slices.DeleteFunc(existing(paths), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})
}

func (c *cover) adapt(*proc.Command, string) []string { return c.folders }
func (*cover) unguarded() []string                    { return nil }
