package candidates_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Names that are awkward to quote or split, and pairs where one is the other's folder.
var oddNames = []string{"f.py", "a/f.py", "b/a/f.py", "d", "d/e", "d/e/f.txt", "two words.txt", "x b/y z", "smør.txt", `say "hi"`, "tab\there", "-dash", "Makefile", "new\nline"}

// Lines that repeat, or that look like parts of a patch.
var oddLines = []string{"", "", "}", "}", "  x", "x ", "-", "- ", "-- a", "++ b", "@@ -1 +1 @@", "diff --git a/x b/x", `\ No newline`, "```", "=======", "<<<<<<< SEARCH", "*** Begin Patch", "...", "é", "From me"}

type generator struct{ *rand.Rand }

func pick[T any](g generator, items []T) T { return items[g.IntN(len(items))] }

func (g generator) lines(n int, ending string) []string {
	lines := make([]string, n)
	for i := range lines {
		if lines[i] = fmt.Sprint("line ", g.IntN(1000), ending); g.IntN(3) == 0 {
			lines[i] = pick(g, oddLines) + ending
		}
	}
	return lines
}

func (g generator) file() file {
	text := strings.Join(g.lines(g.IntN(25), pick(g, []string{"\n", "\n", "\r\n"})), "")
	switch g.IntN(12) {
	case 0:
		return file{pick(g, []string{"f.py", "d", "../out"}), fs.ModeSymlink}
	case 1:
		text = "\x00\xff" + text
	case 2:
		text = "caf\xe9\n" + text
	case 3:
		text = "\uFEFFfirst " + text
	case 4:
		text += "last"
	case 5:
		text = ""
	}
	return file{text, pick(g, []fs.FileMode{0o644, 0o644, 0o755})}
}

func (g generator) edited(f file) file {
	if f.Mode == fs.ModeSymlink {
		return file{f.Content + "x", f.Mode}
	}
	ending := "\n"
	if strings.Contains(f.Content, "\r\n") {
		ending = "\r\n"
	}
	lines := slices.Collect(strings.Lines(f.Content))
	for range 1 + g.IntN(3) {
		// The first line stays first, as it may hold a byte-order mark.
		from := min(len(lines), 1+g.IntN(len(lines)+1))
		if !strings.HasPrefix(f.Content, "\uFEFF") && g.IntN(5) == 0 {
			from = 0
		}
		lines = slices.Replace(lines, from, min(len(lines), from+g.IntN(3)), g.lines(g.IntN(3), ending)...)
	}
	f.Content = strings.Join(lines, "")
	switch g.IntN(12) {
	case 0:
		f.Content = strings.TrimSuffix(f.Content, ending)
	case 1:
		f.Content = strings.TrimPrefix(f.Content, "\uFEFF")
	}
	return f
}

// put adds a file in place of any that it would collide with.
func (t tree) put(name string, f file) {
	maps.DeleteFunc(t, func(other string, _ file) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	t[name] = f
}

func (g generator) mutated(base tree, steps int) tree {
	next := maps.Clone(base)
	for range steps {
		if len(next) < 3 || g.IntN(6) == 0 {
			next.put(pick(g, oddNames), g.file())
			continue
		}
		name, other := pick(g, next.names()), pick(g, next.names())
		switch f := next[name]; g.IntN(9) {
		case 0:
			delete(next, name)
		case 1:
			delete(next, name)
			next.put(pick(g, oddNames), pick(g, []file{f, g.edited(f)}))
		case 2:
			next.put(pick(g, oddNames), g.edited(f))
		case 3:
			next[name], next[other] = next[other], f
		case 4:
			if f.Mode != fs.ModeSymlink {
				next[name] = file{f.Content, f.Mode ^ 0o111}
			}
		default:
			next[name] = g.edited(f)
		}
	}
	return next
}

func runGit(t *testing.T, dir, stdin string, args ...string) string {
	t.Helper()
	out, err := git.Call{Dir: dir, Args: args, Stdin: strings.NewReader(stdin), Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}.Run(t.Context())
	if err != nil {
		t.Fatalf("%v\nwith the input\n%q", err, stdin)
	}
	return string(out)
}

// history commits each tree in turn, and tags them t0, t1 and so on.
func history(t *testing.T, objectFormat string, trees []tree) string {
	dir := t.TempDir()
	runGit(t, dir, "", "init", "-q", "--object-format="+objectFormat)
	var stream strings.Builder
	for i, files := range trees {
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\ncommitter t <t@example.invalid> 1 +0000\ndata 15\nStep\n\n- a note\ndeleteall\n", i+1)
		for _, name := range files.names() {
			f := files[name]
			mode := map[fs.FileMode]string{0o644: "644", 0o755: "755", fs.ModeSymlink: "120000"}[f.Mode]
			fmt.Fprintf(&stream, "M %s inline %q\ndata %d\n%s\n", mode, name, len(f.Content), f.Content)
		}
		fmt.Fprintf(&stream, "reset refs/tags/t%d\nfrom :%d\n", i, i+1)
	}
	runGit(t, dir, stream.String(), "fast-import", "--quiet")
	return dir
}

func walk(seed uint64, length int) []tree {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	trees := []tree{g.mutated(tree{}, 12)}
	for len(trees) < length {
		last := trees[len(trees)-1]
		if next := g.mutated(last, 1+g.IntN(5)); !maps.Equal(next, last) {
			trees = append(trees, next)
		}
	}
	return trees
}

func tag(i int) string { return fmt.Sprint("t", i) }

func TestGitsDiffsGiveGitsTrees(t *testing.T) {
	options := [][]string{
		{"--no-renames"}, {"-M", "-C", "--find-copies-harder"}, {"-U0"}, {"-U1", "--inter-hunk-context=4"}, {"-W", "--patience"}, {"--no-prefix"},
		{"--src-prefix=old/", "--dst-prefix=new/"}, {"--stat", "--summary", "-p"}, {"--color=always"}, {"-B", "--no-renames"}, {"-D"},
	}
	trees := walk(1, 240)
	dir := history(t, "sha1", trees)
	for i, want := range trees[1:] {
		for _, option := range [][]string{options[i%len(options)], pick(generator{rand.New(rand.NewPCG(2, uint64(i)))}, options)} {
			t.Run(fmt.Sprint(i, option), func(t *testing.T) {
				patch := runGit(t, dir, "", slices.Concat([]string{"diff", "--no-ext-diff", "--binary"}, option, []string{tag(i), tag(i + 1)})...)
				change := wantTree(t, trees[i], patch, want)
				if len(change.Repairs) > 0 && option[0] != "--color=always" {
					t.Errorf("git's own diff needed repairs: %v\n%q", change.Repairs, patch)
				}
				checkEdits(t, trees[i], patch, want)
			})
		}
	}
}

func TestMailsOfSeveralCommits(t *testing.T) {
	const commits = 4
	trees := walk(3, 100)
	dir := history(t, "sha1", trees)
	for i := 0; i+commits < len(trees); i += 2 {
		command := [][]string{{"format-patch", "--stdout", "-C"}, {"format-patch", "--stdout", "--no-signature"}, {"log", "-p", "--binary", "--reverse"}}[i%3]
		t.Run(fmt.Sprint(i, command), func(t *testing.T) {
			wantTree(t, trees[i], runGit(t, dir, "", append(command, tag(i)+".."+tag(i+commits))...), trees[i+commits])
		})
	}
}

func TestOurDiffsGiveTheSameTreeInGit(t *testing.T) {
	for seed, objectFormat := range []string{"sha1", "sha256"} {
		t.Run(objectFormat, func(t *testing.T) {
			trees := walk(uint64(4+seed), 60)
			dir := history(t, objectFormat, trees)
			runGit(t, dir, "", "read-tree", tag(0))
			for i, want := range trees[1:] {
				base, err := (&git.Repo{Root: dir}).Snapshot(t.Context(), testkit.Git(t, dir, "rev-parse", tag(i)))
				if err != nil {
					t.Fatal(err)
				}
				ours := mustApply(t, base, runGit(t, dir, "", "diff", "--no-ext-diff", "--binary", tag(i), tag(i+1))).Diff()
				if err := base.Close(); err != nil {
					t.Fatal(err)
				}
				wantTree(t, trees[i], ours, want)
				runGit(t, dir, ours, "apply", "--cached")
				if left := runGit(t, dir, "", "diff-index", "--cached", tag(i+1)); left != "" {
					t.Fatalf("after git applied\n%s\nthese differ:\n%s", ours, left)
				}
			}
		})
	}
}

func TestRecursivePlainDiffs(t *testing.T) {
	program := testkit.Need(t, "diff")
	trees := walk(6, 50)
	for _, files := range trees { // diff has no notation for modes, links, empty files, binary data or a file that becomes a folder
		for name, f := range files {
			if files[name] = (file{f.Content, 0o644}); f.Content == "" || strings.Contains(f.Content, "\x00") || name == "d" || name == "d/e" {
				delete(files, name)
			}
		}
	}
	for i, want := range trees[1:] {
		dir := t.TempDir()
		for side, files := range map[string]tree{"before": trees[i], "after": want} {
			contents := map[string]string{"kept": ""}
			for name, f := range files {
				contents[name] = f.Content
			}
			testkit.WriteFiles(t, filepath.Join(dir, side), contents)
		}
		cmd := exec.CommandContext(t.Context(), program, "-ruN", "before", "after")
		cmd.Dir = dir
		if patch, _ := cmd.Output(); len(patch) > 0 || !maps.Equal(trees[i], want) { // it exits 1 when the trees differ
			wantTree(t, trees[i], string(patch), want)
		}
	}
}
