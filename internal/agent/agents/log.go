package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	degradedLog = "degraded.jsonl"
	// maxLogBytes is the size at which the log becomes degraded.jsonl.1, replacing the one before.
	maxLogBytes = 1 << 20
	maxReason   = 2000
)

// Degradation is a line of the log: a hook could not judge a call, and let it through.
type Degradation struct {
	Version   int       `json:"v"`
	Time      time.Time `json:"ts"`
	Hook      string    `json:"hook"`
	Outcome   string    `json:"outcome"`
	Reason    string    `json:"reason"`
	SessionID string    `json:"session_id,omitempty"`
	Tool      string    `json:"tool_name,omitempty"`
	ToolUseID string    `json:"tool_use_id,omitempty"`
	Cwd       string    `json:"cwd,omitempty"`
}

// Degraded logs that hook could not judge a call. Its answer lets the call run and tells the user why.
func Degraded(hook string, p Payload, cause error) Answer {
	reason := fmt.Sprintf("%.*s", maxReason, cause)
	text := fmt.Sprintf("winnow %s: degraded, so this was not checked: %s", hook, reason)
	path, err := DegradedLog()
	if err == nil {
		if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
			_ = os.Rename(path, path+".1") // failing that, the log just grows
		}
		err = AppendLine(path, Degradation{
			Version: 1, Time: time.Now().UTC().Truncate(time.Millisecond), Hook: hook, Outcome: "degraded", Reason: reason,
			SessionID: p.SessionID, Tool: p.Tool, ToolUseID: p.ToolUseID, Cwd: p.Cwd,
		})
	}
	if err != nil {
		text += fmt.Sprintf(" (not logged: %v)", err)
	}
	return Answer{kind: notice, text: text}
}

// Guard runs a hook's work. An error or a panic, whose exit code would read as a block, becomes Degraded.
func Guard(hook string, p Payload, work func() (Answer, error)) (answer Answer) {
	defer func() {
		if cause := recover(); cause != nil {
			answer = Degraded(hook, p, fmt.Errorf("internal error: %v", cause))
		}
	}()
	answer, err := work()
	if err != nil {
		return Degraded(hook, p, err)
	}
	return answer
}

// DegradedLog returns the log's path.
func DegradedLog() (string, error) {
	dir, err := StateDir()
	return filepath.Join(dir, degradedLog), err
}

// Degradations reads the log, oldest first.
func Degradations() ([]Degradation, error) {
	path, err := DegradedLog()
	if err != nil {
		return nil, err
	}
	return ReadLines[Degradation](path)
}

// ReadLines reads what AppendLine wrote, if anything. A line cut short by a crash is skipped.
func ReadLines[T any](path string) (all []T, _ error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var record T
		if json.Unmarshal(line, &record) == nil {
			all = append(all, record)
		}
	}
	return all, nil
}

// AppendLine adds a record to a JSONL file that only the user can read.
// It makes one write, so the lines of hooks that run together do not mix.
func AppendLine(path string, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return cmp.Or(err, file.Close())
}
