package hooks

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

// sessionLife is how long a session is remembered after its last note.
const sessionLife = 30 * 24 * time.Hour

// A note is one thing that a gate remembers about a session. Notes are only appended, so hooks may run together.
type note struct {
	Unlocked string `json:"unlocked,omitempty"` // by this tool
	LookedAt string `json:"looked_at,omitempty"`
	Denied   string `json:"denied,omitempty"`
}

// A session is one gate's memory of one conversation.
type session struct {
	path  string
	notes []note
}

func openSession(gate string, p agents.Payload) (*session, error) {
	if p.SessionID == "" {
		return nil, errors.New("the hook's payload has no session_id")
	}
	path, err := agents.SessionFile(gate, p.SessionID)
	if err != nil {
		return nil, err
	}
	notes, err := agents.ReadLines[note](path)
	return &session{path: path, notes: notes}, err
}

func (s *session) add(n note) error {
	if len(s.notes) == 0 {
		forgetOldSessions(filepath.Dir(s.path))
	}
	s.notes = append(s.notes, n)
	return agents.AppendLine(s.path, n)
}

func (s *session) count(match func(note) bool) int {
	return len(where(s.notes, func(i int) bool { return match(s.notes[i]) }))
}

// forgetOldSessions only tidies, so it ignores errors.
func forgetOldSessions(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > sessionLife {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
