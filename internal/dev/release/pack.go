package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"time"
)

// pack puts dir's files in a folder called top. Nothing in the archive depends on who made it, or when.
func pack(dir, top string, date time.Time) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	out, files := tar.NewWriter(zipped), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(top, name), Size: int64(len(data)), Mode: 0o644, ModTime: date}
		if path.Dir(name) == "bin" {
			header.Mode = 0o755
		}
		if err = out.WriteHeader(header); err == nil {
			_, err = out.Write(data)
		}
		return err
	})
	err = errors.Join(err, out.Close(), zipped.Close())
	return archive.Bytes(), err
}
