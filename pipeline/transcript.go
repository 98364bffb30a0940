package pipeline

import (
	"bytes"
	"io"
)

// longestLog bounds the memory that one run's output takes.
const longestLog = 128 << 20

// transcript is all that an attempt printed. A nil one keeps nothing.
type transcript struct {
	applying string
	text     bytes.Buffer
	cut      bool
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.cut = t.cut || t.text.Len()+len(p) > longestLog; t.cut {
		return len(p), nil
	}
	return t.text.Write(p)
}

func (t *transcript) reset() {
	if t != nil {
		*t = transcript{}
	}
}

func (t *transcript) beside(w io.Writer) io.Writer {
	if t == nil {
		return w
	}
	return io.MultiWriter(w, t)
}
