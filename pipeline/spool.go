package pipeline

import (
	"encoding/json"
	"io"
	"os"
	"sync"
)

// spool keeps records on disk until their instance's turn, so that memory does not grow with the batch.
type spool struct {
	*os.File
	mu   sync.Mutex
	size int64
}

type spooled struct {
	offset int64
	length int
}

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, ".spool-")
	if err != nil {
		return nil, err
	}
	return &spool{File: file}, os.Remove(file.Name()) // it then vanishes however the process ends
}

// put stores values as lines of JSON.
func (s *spool) put(values ...any) (spooled, error) {
	var lines []byte
	for _, value := range values {
		line, err := json.Marshal(value)
		if err != nil {
			return spooled{}, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return s.putLines(lines)
}

func (s *spool) putLines(lines []byte) (spooled, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := spooled{offset: s.size, length: len(lines)}
	s.size += int64(len(lines))
	_, err := s.WriteAt(lines, at.offset)
	return at, err
}

func (s *spool) open(at spooled) io.Reader {
	return io.NewSectionReader(s, at.offset, int64(at.length))
}

func unspool[T any](s *spool, places ...spooled) ([]T, error) {
	values := make([]T, len(places))
	for i, at := range places {
		data := make([]byte, at.length)
		if _, err := s.ReadAt(data, at.offset); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}
