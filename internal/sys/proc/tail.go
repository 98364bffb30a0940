package proc

// TailBytes is how much a Tail keeps.
const TailBytes = 100_000

// Tail is a writer that keeps the end of a stream.
type Tail struct {
	kept []byte
}

// Write implements io.Writer.
func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, last(p)...)
	if len(t.kept) > 2*TailBytes {
		t.kept = append(t.kept[:0], last(t.kept)...)
	}
	return len(p), nil
}

// String returns the last TailBytes bytes written.
func (t *Tail) String() string { return string(last(t.kept)) }

func last(p []byte) []byte { return p[max(0, len(p)-TailBytes):] }
