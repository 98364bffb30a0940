package judge

import (
	"io"
	"strings"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// The lines that Agentless's reproduction scripts print.
const (
	markerReproduced = 1 << iota
	markerResolved
	markerOther
)

// Resolved is what such a script prints once the bug is fixed.
const Resolved = "Issue resolved"

var markerTexts = map[uint32]string{markerReproduced: "Issue reproduced", markerResolved: Resolved, markerOther: "Other issues"}

// Markers watches whole streams, since a marker may be long gone from their tails.
type Markers struct {
	seen atomic.Uint32
}

// only reports whether this marker was printed, and no other.
func (m *Markers) only(marker uint32) bool { return m.seen.Load() == marker }

// Watch returns a writer that also passes the stream on to next, which may be nil.
func (m *Markers) Watch(next io.Writer) io.Writer {
	stream := &markerStream{scanner: m}
	if next == nil {
		return stream
	}
	return io.MultiWriter(stream, next)
}

type markerStream struct {
	scanner *Markers
	carried []byte // the end of the last write, for a marker that spans two
}

func (s *markerStream) Write(p []byte) (int, error) {
	const overlap = 256
	s.carried = append(s.carried, p...)
	plain := textio.WithoutTerminalCodes(string(s.carried))
	for marker, text := range markerTexts {
		if strings.Contains(plain, text) {
			s.scanner.seen.Or(marker)
		}
	}
	s.carried = append(s.carried[:0], s.carried[max(0, len(s.carried)-overlap):]...)
	return len(p), nil
}
