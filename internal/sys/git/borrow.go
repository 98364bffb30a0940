package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// borrowerConfig overrides whatever in the user's own configuration would make
// the files differ from the commit or start background processes. The weak
// stat check keeps the index valid in a copy of the clone.
const borrowerConfig = `[core]
	bare = false
	autocrlf = false
	eol = lf
	attributesFile = /dev/null
	symlinks = true
	filemode = true
	sparseCheckout = false
	splitIndex = false
	fsmonitor = false
	checkStat = minimal
	trustctime = false
[checkout]
	workers = 0
[submodule]
	recurse = false
[gc]
	auto = 0
[maintenance]
	auto = false
`

// ObjectDir is the folder that holds the repository's objects.
func (r *Repo) ObjectDir() string { return filepath.Join(r.CommonDir, "objects") }

// CloneInto makes dir a clone of r with commit checked out. The clone borrows
// r's objects and has its names for that commit's history, but no remote. If
// dir is such a clone already, only the files that differ are written.
func (r *Repo) CloneInto(ctx context.Context, dir, commit string, filters Filters) error {
	refs, err := r.pastRefs(ctx, commit, filepath.Join(dir, ".git"))
	if err != nil {
		return err
	}
	files := map[string]string{"HEAD": commit + "\n", "packed-refs": refs.packed, refsSource: refs.source}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes", "objects/info/alternates"} {
		content, err := os.ReadFile(filepath.Join(r.CommonDir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		files[name] = string(content)
	}
	files["objects/info/alternates"] = r.alternates(files["objects/info/alternates"])
	files["config"] = borrowerConfig + r.userSection(ctx) + filters.Config()
	if len(commit) == 64 {
		files["config"] += "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}

	for _, name := range []string{"refs/heads", "refs/tags", "objects/info", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, ".git", name), 0o755); err != nil {
			return err
		}
	}
	// An interruption must not leave the old refs beside the new source.
	if err := os.RemoveAll(filepath.Join(dir, ".git", "packed-refs")); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(dir, ".git", name)
		if content != "" {
			err = os.WriteFile(path, []byte(content), 0o644)
		} else {
			err = os.RemoveAll(path) // even an empty "shallow" marks a clone as shallow
		}
		if err != nil {
			return err
		}
	}
	_, err = Call{
		Dir: dir, Args: []string{"read-tree", "--reset", "-u", commit},
		Env: append(filters.Env(), "GIT_DIR=.git"),
	}.Run(ctx)
	return err
}

// alternates lists r's objects and those that r itself borrows. A clone that is
// mounted over r hides r's own list, so it cannot leave them to git to find.
func (r *Repo) alternates(own string) string {
	dirs := []string{r.ObjectDir()}
	for line := range strings.Lines(own) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '"' || filepath.IsAbs(line):
			dirs = append(dirs, line)
		default:
			dirs = append(dirs, filepath.Join(r.ObjectDir(), line))
		}
	}
	return strings.Join(dirs, "\n") + "\n"
}

// userSection is r's own identity, so that committing works in the clone as it does in r.
func (r *Repo) userSection(ctx context.Context) string {
	identity, _ := r.settings(ctx, `^user\.(name|email)$`, "--local") // a clone is of use without one
	var section strings.Builder
	for _, s := range identity {
		section.WriteString(s.asText())
	}
	return section.String()
}

// SplitRecords cuts the output of a command that was given -z.
func SplitRecords(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// Pin is a path of a commit and the object that it holds.
type Pin struct {
	Path, ID string
}

// Pins lists the submodules and the regular files of a commit.
func (r *Repo) Pins(ctx context.Context, commit string) (submodules, files []Pin, err error) {
	if err := r.fetchMissing(ctx, commit); err != nil {
		return nil, nil, err
	}
	out, err := Run(ctx, r.Root, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	for _, record := range SplitRecords(out) {
		header, path, _ := strings.Cut(record, "\t")
		pin := Pin{Path: path, ID: header[strings.LastIndexByte(header, ' ')+1:]}
		if strings.HasPrefix(header, "160000") {
			submodules = append(submodules, pin)
		} else if strings.HasPrefix(header, "100") {
			files = append(files, pin)
		}
	}
	return submodules, files, err
}

// Submodule finds a local repository that holds a submodule of commit, or returns nil.
func (r *Repo) Submodule(ctx context.Context, commit string, pin Pin) *Repo {
	name := pin.Path
	out, _ := Run(ctx, r.Root, "config", "--blob", commit+":.gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`) // the file is optional
	for _, record := range SplitRecords(out) {
		if key, path, _ := strings.Cut(record, "\n"); path == pin.Path {
			name = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		}
	}
	for _, dir := range []string{
		filepath.Join(r.Root, pin.Path),
		filepath.Join(r.GitDir, "modules", name),
		filepath.Join(r.CommonDir, "modules", name),
	} {
		if found, err := Open(ctx, dir); err == nil && found.GitDir != r.GitDir {
			if _, err := found.Resolve(ctx, pin.ID); err == nil {
				return found
			}
		}
	}
	return nil
}

// IgnoredEntries lists the ignored paths of the work tree, sorted. An ignored
// folder is one entry that ends in a slash. A folder that merely holds nothing
// but ignored paths is such an entry too, followed by those paths.
func (r *Repo) IgnoredEntries(ctx context.Context) ([]string, error) {
	out, err := Run(ctx, r.Root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return SplitRecords(out), err
}

// MayDiffer lists the files of the work tree that git cannot tell, without
// reading them, to be as they are in commit.
func (r *Repo) MayDiffer(ctx context.Context, commit string) ([]string, error) {
	out, err := Run(ctx, r.Root, "diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=all", commit, "--")
	return SplitRecords(out), err
}

// Converts reports whether attributes make a checkout of path differ from its blob.
func Converts(ctx context.Context, dir, path string) (bool, error) {
	out, err := Run(ctx, dir, "check-attr", "-z", "eol", "ident", "filter", "working-tree-encoding", "--", path)
	fields := strings.Split(string(out), "\x00")
	for i := 2; i < len(fields); i += 3 {
		if value := fields[i]; value != "unspecified" && value != "unset" && value != "lf" {
			return true, err
		}
	}
	return false, err
}

// Convert returns what a checkout would write at path for a blob with content.
// The blob goes to the folder objects, not to the repository at dir.
func (f Filters) Convert(ctx context.Context, dir, objects, path string, content []byte) ([]byte, error) {
	env := append(f.Env(), "GIT_OBJECT_DIRECTORY="+objects)
	id, err := Call{Dir: dir, Env: env, Args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, Stdin: bytes.NewReader(content)}.Run(ctx)
	if err != nil {
		return nil, err
	}
	return Call{Dir: dir, Env: env, Args: []string{"cat-file", "--filters", "--path=" + path, strings.TrimSpace(string(id))}}.Run(ctx)
}
