package candidates

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Entry is a named candidate that has not been read yet.
type Entry struct {
	ID    string
	parse func() *Candidate

	file, instance string
}

// File is the path that the candidate was loaded from, or "" if it was made in memory.
func (e Entry) File() string { return e.file }

// NewEntry names a patch that is already in memory.
func NewEntry(id, patch string) Entry {
	return Entry{ID: id, parse: func() *Candidate { return Parse([]byte(patch)) }}
}

// UnreadableEntry stands for a candidate that could not be had, so that it still gets a verdict.
func UnreadableEntry(id string, cause error) Entry {
	return Entry{ID: id, parse: func() *Candidate { return unreadable(cause) }}
}

func unreadable(cause error) *Candidate {
	if errors.Is(cause, textio.ErrRecordTooLong) {
		return tooLarge()
	}
	return refused(Unreadable, "%v", cause)
}

// Parse reads and parses the candidate. One that cannot be read says so in its Problems.
func (e Entry) Parse() *Candidate {
	if e.parse == nil {
		return Parse(nil)
	}
	return e.parse()
}

// Errors of Load for a source that can be read but is not a usable pool.
var (
	ErrNoCandidates = errors.New("no candidates")
	ErrRepeatedID   = errors.New("two candidates have the same id")
)

var errTooMany = fmt.Errorf("more than the limit of %d candidates in one run", MaxCandidates)

// Load lists the candidates in a folder (a file each, named by its stem; no subfolder is read), in a
// predictions file (a record each, named by its model), or in a single patch
// file. For predictions of several instances, instance says which to take.
func Load(path, instance string) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var entries []Entry
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case info.IsDir() && instance != "":
		err = errors.New("an instance can be chosen only from a predictions file")
	case info.IsDir():
		entries, err = loadFolder(file)
	case info.Mode().IsRegular() && (extension == ".diff" || extension == ".patch"): // its context lines may be JSON
		entries = []Entry{fileEntry(path)}
	default:
		entries, err = loadPredictions(file, instance)
		holdsNone := errors.Is(err, errNotPredictions) || err == nil && len(entries) == 0
		if holdsNone && info.Mode().IsRegular() && extension != ".jsonl" {
			// A .json file that is no patch either was meant as predictions, and that error says more.
			if single := fileEntry(path); extension != ".json" || single.Parse().isAnswer() {
				entries, err = []Entry{single}, nil
			}
		}
	}
	if err == nil && len(entries) == 0 {
		err = ErrNoCandidates
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return entries, nil
}

// isAnswer reports whether a file is a patch, or is blank, as a model's answer can be.
func (c *Candidate) isAnswer() bool {
	return c.Format != "" || len(c.Problems) == 1 && c.Problems[0].Status == Empty
}

// LoadAll is Load for a pool from several paths. An id that an earlier path has taken gets #2, #3 and so on.
// A path that is given again adds nothing, since its candidates would vote twice.
func LoadAll(paths []string, instance string) ([]Entry, error) {
	var all []Entry
	var names predictions.Names
	instances := map[string]bool{}
	seen := outputs.Files{}
	for _, path := range paths {
		if seen.Has(path) {
			continue
		}
		seen.Add(path)
		entries, err := Load(path, instance)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.instance != "" {
				instances[entry.instance] = true
			}
			entry.ID = names.Next(entry.ID)
			all = append(all, entry)
		}
		if len(instances) > 1 {
			return nil, severalInstances(instances)
		} else if len(all) > MaxCandidates {
			return nil, errTooMany
		}
	}
	return all, nil
}

func severalInstances(instances map[string]bool) error {
	return fmt.Errorf("the predictions are for several instances (%s, ...): "+
		"choose one with --instance, or use winnow batch", strings.Join(slices.Sorted(maps.Keys(instances)), ", "))
}

// isLitter recognises what file managers and editors leave in a folder.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasSuffix(name, ":Zone.Identifier") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "icon\r"}, strings.ToLower(name))
}

func loadFolder(folder *os.File) ([]Entry, error) {
	var names []string
	for {
		listed, err := folder.ReadDir(4096)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, item := range listed {
			if !item.IsDir() && !isLitter(item.Name()) {
				names = append(names, item.Name())
			}
		}
		if len(names) > MaxCandidates {
			return nil, errTooMany
		}
	}
	slices.Sort(names)
	entries := make([]Entry, len(names))
	seen := map[string]string{}
	for i, name := range names {
		entries[i] = fileEntry(filepath.Join(folder.Name(), name))
		if other, taken := seen[entries[i].ID]; taken {
			return nil, fmt.Errorf("%w: rename %s or %s", ErrRepeatedID, other, name)
		}
		seen[entries[i].ID] = name
	}
	return entries, nil
}

func fileEntry(path string) Entry {
	name := filepath.Base(path)
	id := strings.ToValidUTF8(strings.TrimSuffix(name, filepath.Ext(name)), "\uFFFD")
	return Entry{ID: id, file: path, parse: func() *Candidate {
		c, err := readFile(path)
		if err != nil {
			return unreadable(err)
		}
		return c
	}}
}

func readFile(path string) (*Candidate, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxBytes:
		return tooLarge(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(data), nil
}

var errNotPredictions = errors.New("no line is a prediction")

func loadPredictions(file *os.File, instance string) ([]Entry, error) {
	var entries []Entry
	var names predictions.Names
	var firstFault error
	instances := map[string]bool{}
	readable := 0
	for p, err := range predictions.Read(file) {
		if errors.Is(err, predictions.ErrEmpty) {
			break
		}
		if err != nil && readable == 0 {
			return nil, fmt.Errorf("%w: %w", errNotPredictions, err)
		} else if err != nil {
			return nil, err
		}
		if p.Instance != "" {
			instances[p.Instance] = true
		}
		if p.Err == nil {
			readable++
		} else if firstFault == nil {
			firstFault = p.Err
		}
		switch {
		case instance != "" && p.Instance != instance && (p.Err == nil || p.Instance != ""):
		case instance == "" && len(instances) > 1:
			return nil, severalInstances(instances)
		case len(entries) == MaxCandidates && readable > 0:
			return nil, errTooMany
		case len(entries) == MaxCandidates:
			return nil, errNotPredictions
		default:
			entry := NewEntry(names.Next(p.Model), p.Patch)
			if p.Err != nil {
				entry = UnreadableEntry(entry.ID, p.Err)
			}
			entry.file, entry.instance = file.Name(), p.Instance
			entries = append(entries, entry)
		}
	}
	switch {
	case readable == 0 && firstFault != nil:
		return nil, fmt.Errorf("%w: %w", errNotPredictions, firstFault)
	case instance != "" && !instances[instance]:
		return nil, fmt.Errorf("%w for the instance %q", ErrNoCandidates, instance)
	}
	return entries, nil
}
