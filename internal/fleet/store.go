package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // s3:// URLs

	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
)

// store holds blobs/HASH, and small records that name them: runs/RUN/tasks/N and runs/RUN/results/N.
// Each is written whole or not at all.
type store struct {
	bucket *blob.Bucket
	dir    string // "" unless it is a folder
}

// hash is the SHA-256 of a blob, in hexadecimal.
type hash string

// files are the contents of an instance's files, by their path in a batch's folder. "" is a file that does not exist.
type files map[string]hash

// task is an instance to run. Its worker keeps Files up to date, for whoever has to take over.
type task struct {
	Instance string `json:"instance_id"`
	Job      hash   `json:"job"`
	Files    files  `json:"files"`
}

// result is a finished task.
type result struct {
	Failure string        `json:"failure,omitempty"`
	Files   files         `json:"files"`
	Took    time.Duration `json:"nanoseconds"`
}

func taskKey(run string, n int) string   { return fmt.Sprintf("runs/%s/tasks/%d", run, n) }
func resultsPrefix(run string) string    { return "runs/" + run + "/results/" }
func resultKey(run string, n int) string { return resultsPrefix(run) + strconv.Itoa(n) }

func openStore(ctx context.Context, location string) (*store, error) {
	if strings.HasPrefix(location, "s3://") {
		return openBucket(ctx, location)
	} else if location == "" || strings.Contains(location, "://") {
		return nil, fmt.Errorf("%q is neither a folder nor an s3:// URL", location)
	}
	// A temporary file elsewhere could not be renamed into a shared folder.
	bucket, err := fileblob.OpenBucket(location, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	return &store{bucket: bucket, dir: location}, err
}

func openBucket(ctx context.Context, url string) (*store, error) {
	bucket, err := blob.OpenBucket(ctx, url)
	if err != nil {
		return nil, err
	}
	// Opening sends no request, so it cannot find a wrong name or key.
	if _, _, err := bucket.ListPage(ctx, blob.FirstPageToken, 1, nil); err != nil {
		_ = bucket.Close()
		return nil, err
	}
	return &store{bucket: bucket}, nil
}

func hashOf(data []byte) hash { return hash(fmt.Sprintf("%x", sha256.Sum256(data))) }

func (s *store) put(ctx context.Context, data []byte) (hash, error) {
	h := hashOf(data)
	return h, s.bucket.WriteAll(ctx, "blobs/"+string(h), data, &blob.WriterOptions{ContentType: "application/json"})
}

var errDamaged = errors.New("is damaged in the store")

func (s *store) get(ctx context.Context, h hash) ([]byte, error) {
	data, err := s.bucket.ReadAll(ctx, "blobs/"+string(h))
	if err == nil && hashOf(data) != h {
		return nil, fmt.Errorf("blobs/%s %w", h, errDamaged)
	}
	return data, err
}

func (s *store) write(ctx context.Context, key string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.bucket.WriteAll(ctx, key, data, &blob.WriterOptions{ContentType: "application/json"})
}

func (s *store) read(ctx context.Context, key string, record any) error {
	data, err := s.bucket.ReadAll(ctx, key)
	if err != nil {
		return err
	} else if err := json.Unmarshal(data, record); err != nil {
		return fmt.Errorf("%s %w: %w", key, errDamaged, err)
	}
	return nil
}

// finished lists the tasks of a run that have a result.
func (s *store) finished(ctx context.Context, run string) (numbers []int, err error) {
	names, err := s.list(ctx, resultsPrefix(run))
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil { // others are still being written
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

func (s *store) list(ctx context.Context, prefix string) (names []string, err error) {
	// fileblob's own listing fails when a temporary file is renamed under it.
	if s.dir != "" {
		entries, err := os.ReadDir(filepath.Join(s.dir, prefix))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names, err
	}
	for objects := s.bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names = append(names, path.Base(object.Key))
	}
}

// upload returns the present contents of the files in dir, and stores those that differ from before.
func (s *store) upload(ctx context.Context, dir string, before files) (files, error) {
	now := files{}
	for name, known := range before {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			now[name] = ""
			continue
		}
		if now[name] = hashOf(data); err == nil && now[name] != known {
			_, err = s.put(ctx, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return now, nil
}

func (s *store) download(ctx context.Context, dir string, wanted files) error {
	for name, h := range wanted {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("a record that names the file %q %w", name, errDamaged)
		} else if h == "" {
			continue
		}
		data, err := s.get(ctx, h)
		if err == nil {
			err = atomicfile.Create(filepath.Join(dir, name), func(w io.Writer) error {
				_, err := w.Write(data)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
