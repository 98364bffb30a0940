package hooks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/verdict"
)

const logVersion = 1

// The outcomes of the erosion gate.
const (
	clean    = "clean"
	advisory = "advisory"
	blocked  = "blocked"
	degraded = "degraded"
	skipped  = "skipped"
)

// A record is a line of the erosion log, in agentless-mcp's format: one file of one call.
type record struct {
	Version     int                 `json:"v"`
	Time        float64             `json:"ts"`
	Latency     float64             `json:"latency_ms"`
	SessionID   string              `json:"session_id"`
	Transcript  string              `json:"transcript_path"`
	ToolUseID   string              `json:"tool_use_id"`
	Tool        string              `json:"tool_name"`
	Path        string              `json:"path"`
	Root        string              `json:"root"`
	Rel         string              `json:"rel"`
	Binary      string              `json:"binary"`
	Modes       map[string]string   `json:"modes"`
	Checks      list[string]        `json:"checks"`
	Dropped     list[string]        `json:"dropped"` // always empty: checks that the binary lacks
	OffByConfig list[string]        `json:"off_by_config"`
	Warnings    list[string]        `json:"config_warnings"`
	OldSum      string              `json:"old_sha256"`
	NewSum      string              `json:"new_sha256"`
	Endings     string              `json:"eol"`
	Outcome     string              `json:"outcome"`
	Reason      string              `json:"reason"`
	Gaps        list[gap]           `json:"gaps"`
	Findings    list[loggedFinding] `json:"findings"`
	Observed    *lint.Observed      `json:"observed"`
}

// A list is never null in JSON.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

type gap struct {
	Check   string `json:"check"`
	Message string `json:"message"`
}

type loggedFinding struct {
	verdict.Finding
	Mode string `json:"mode"`
}

// unjudged is the record of a call that lint never saw.
func unjudged(p agents.Payload, cause error) record {
	var input struct {
		Path string `json:"file_path"`
	}
	_ = p.DecodeInput(&input) // the path is noted only if there is one
	r := record{Path: input.Path, Outcome: degraded, Reason: cause.Error()}
	if isSkip(cause) {
		r.Outcome = skipped
	}
	return r
}

// about copies the record for one of the edit's files.
func (r *record) about(f candidates.File, observed *lint.Observed) record {
	own := *r
	own.Path, own.Rel = filepath.Join(r.Root, f.Path), f.Path
	if f.Old != nil {
		own.OldSum = fmt.Sprintf("%x", sha256.Sum256(f.Old.Content))
	}
	if f.New == nil {
		return own
	}
	if own.NewSum, own.Endings = fmt.Sprintf("%x", sha256.Sum256(f.New.Content)), "lf"; mostlyCRLF(string(f.New.Content)) {
		own.Endings = "crlf"
	}
	if o := observed; o != nil {
		own.Observed = &lint.Observed{
			UnitsOverThreshold: where(o.UnitsOverThreshold, func(i int) bool { return o.UnitsOverThreshold[i].Path == f.Path }),
			UnitsChanged:       where(o.UnitsChanged, func(i int) bool { return o.UnitsChanged[i].Path == f.Path }),
			ContractKeys:       where(o.ContractKeys, func(i int) bool { return o.ContractKeys[i].Path == f.Path }),
			CloneInstances:     where(o.CloneInstances, func(i int) bool { return o.CloneInstances[i].Path == f.Path }),
		}
	}
	return own
}

// where filters a list. It stays nil only if it was, which means that nothing was measured.
func where[T any](all []T, keep func(i int) bool) []T {
	kept := all[:0:0]
	for i := range all {
		if keep(i) {
			kept = append(kept, all[i])
		}
	}
	return kept
}

func (r *record) stamp(p agents.Payload, began time.Time) {
	r.Version, r.Time, r.Latency = logVersion, epochSeconds(began), float64(time.Since(began).Microseconds())/1000
	r.SessionID, r.Transcript, r.ToolUseID, r.Tool = p.SessionID, p.TranscriptPath, p.ToolUseID, p.Tool
	r.Binary, _ = os.Executable()
}
