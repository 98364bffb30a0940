package runner

import (
	"bytes"
	"strings"
	"sync"
)

const (
	maxLine   = 1 << 20
	maxOutput = 100_000
)

// A lineWriter hands on whole lines without their line ends, cutting each at maxLine bytes.
type lineWriter struct {
	mu      *sync.Mutex
	line    func(string)
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for chunk := range bytes.Lines(p) {
		text, complete := bytes.CutSuffix(chunk, []byte("\n"))
		w.pending = append(w.pending, text[:min(len(text), maxLine-len(w.pending))]...)
		if complete {
			w.emit()
		}
	}
	return len(p), nil
}

func (w *lineWriter) emit() {
	w.line(strings.TrimPrefix(strings.TrimSuffix(string(w.pending), "\r"), "\uFEFF"))
	w.pending = w.pending[:0]
}

func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.emit()
	}
}

// A tail keeps the last maxOutput bytes of a text.
type tail struct{ text []byte }

func (t *tail) add(s string) {
	if t.text = append(t.text, s...); len(t.text) > 2*maxOutput {
		t.text = append(t.text[:0], t.text[len(t.text)-maxOutput:]...)
	}
}

func (t *tail) String() string {
	return strings.ToValidUTF8(string(t.text[max(0, len(t.text)-maxOutput):]), "")
}
