package reach

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Usage is which tests touched what in one recorded run. It is built from these events, whose details start with
// the number of a process, or of a part of one that has its own modules:
//
//	born        the process is listening
//	marked      it has loaded the file, and will tell of its functions
//	begin, end  of the test, or the file of tests, that the rest of the detail names
//	ran         a place of the file was touched; see Footprint
//	load        the same, for the sake of every test of the process
//	spawn       it starts a program
//	provide     the same, in a fixture that tests share
type Usage struct {
	heard    map[string]bool // the tests that were listened to
	touched  map[place]map[string]bool
	loaders  map[string][]string // for each file, the tests of the processes that marked it
	anywhere map[place]bool      // touched on behalf of no test in particular
	unread   map[string]bool
}

type place struct {
	path, within string
}

type process struct {
	tests   []string
	running map[string]int
	owners  []string // the tests that ran when it was first heard, one of which started it
	marked  []string
	shared  []place // touched outside its own tests
}

// Usage comes after Finish, for a run with Options.Record. tests are the ids of those that it ran.
func (w *Watch) Usage(tests []string) *Usage {
	u := &Usage{
		heard: map[string]bool{}, touched: map[place]map[string]bool{}, loaders: map[string][]string{},
		anywhere: map[place]bool{}, unread: map[string]bool{},
	}
	for _, f := range w.files {
		u.unread[f.Path] = f.language == nil && w.stop != nil && !f.wasRead()
	}
	processes, unheard := u.follow(w, tests)
	for _, p := range processes {
		served := p.tests
		if len(served) == 0 {
			served = p.owners
		}
		for _, name := range p.marked {
			u.loaders[name] = append(u.loaders[name], served...)
		}
		for _, at := range p.shared {
			u.anywhere[at] = u.anywhere[at] || len(served) == 0
			u.touch(at, served)
		}
	}
	for test, programs := range unheard {
		u.heard[test] = u.heard[test] && programs <= 0
	}
	if unheard[everyTest] > 0 {
		clear(u.heard)
	}
	return u
}

// everyTest is who a shared fixture starts a program for.
const everyTest = ""

// follow replays the events. It counts, for each test, the programs that it started and that said nothing.
func (u *Usage) follow(w *Watch, tests []string) (processes map[string]*process, unheard map[string]int) {
	known := map[string]bool{}
	for _, id := range tests {
		for _, name := range holdersOf(id) {
			known[name] = true
		}
	}
	processes, unheard = map[string]*process{}, map[string]int{}
	running := map[string]int{}
	for key, detail := range eventsIn(filepath.Join(w.dir, "events")) {
		id, rest, _ := strings.Cut(detail, " ")
		if !slices.Contains(usageKinds, key.kind) || key.file >= len(w.files) {
			continue
		}
		p := processes[id]
		if p == nil {
			p = &process{running: map[string]int{}, owners: slices.Collect(maps.Keys(running))}
			processes[id] = p
		}
		own := slices.Collect(maps.Keys(p.running))
		switch {
		case key.kind == "provide":
			add(unheard, 1, everyTest)
		case key.kind == "born" && len(p.owners) == 0 && unheard[everyTest] > 0:
			add(unheard, -1, everyTest)
		case key.kind == "born":
			add(unheard, -1, p.owners...)
		case key.kind == "spawn" && len(own) > 0:
			add(unheard, 1, own...)
		case key.kind == "spawn":
			add(unheard, 1, p.owners...)
		case key.kind == "begin" && known[rest]:
			u.heard[rest], p.tests = true, append(p.tests, rest)
			add(running, 1, rest)
			add(p.running, 1, rest)
		case key.kind == "end" && p.running[rest] > 0:
			add(running, -1, rest)
			add(p.running, -1, rest)
		case key.file < 0:
		case key.kind == "marked":
			p.marked = append(p.marked, w.files[key.file].Path)
		default:
			if at := (place{w.files[key.file].Path, rest}); key.kind == "ran" && len(own) > 0 {
				u.touch(at, own)
			} else {
				p.shared = append(p.shared, at)
			}
		}
	}
	return processes, unheard
}

var usageKinds = strings.Fields("born marked begin end ran load spawn provide")

func add(counts map[string]int, n int, names ...string) {
	for _, name := range names {
		if counts[name] += n; counts[name] == 0 {
			delete(counts, name)
		}
	}
}

func (u *Usage) touch(at place, tests []string) {
	if u.touched[at] == nil {
		u.touched[at] = map[string]bool{}
	}
	for _, test := range tests {
		u.touched[at][test] = true
	}
}

// holdersOf lists the names under which a hook may know a test: its id, and those of the test or file that it is part of.
func holdersOf(id string) []string {
	names, inFile := []string{id}, false
	for i := range id {
		separates := strings.HasPrefix(id[i:], "::")
		if inFile = inFile || separates; separates || strings.HasPrefix(id[i:], " [") || inFile && id[i] == '/' {
			names = append(names, id[:i])
		}
	}
	return names
}

// Reached picks the tests that may notice a change. Only one that was listened to, and kept away from it, is left out.
// The footprint must be among those that were recorded.
func (u *Usage) Reached(footprint Footprint, tests []string) []string {
	reached := map[string]bool{}
	for name, places := range footprint {
		if u.unread[name] {
			continue
		} else if len(u.loaders[name]) == 0 {
			return tests
		}
		found := false
		for _, within := range append([]string{wholeFile}, places...) {
			at := place{name, within}
			if u.anywhere[at] {
				return tests
			}
			maps.Copy(reached, u.touched[at])
			found = found || len(u.touched[at]) > 0
		}
		if !found {
			reached[witness(name, u.loaders[name])] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(id string) bool {
		names := holdersOf(id)
		at := slices.IndexFunc(names, func(name string) bool { _, listed := u.heard[name]; return listed })
		return at >= 0 && u.heard[names[at]] && !reached[names[at]]
	})
}

// witness is a test to show that a file still builds and loads: one of its own folder, if there is one.
func witness(file string, loaders []string) string {
	loaders = slices.Sorted(slices.Values(loaders))
	return loaders[max(0, slices.IndexFunc(loaders, func(test string) bool { return strings.Contains(test, path.Dir(file)+"::") }))]
}
