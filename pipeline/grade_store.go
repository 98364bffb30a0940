package pipeline

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/patchwinnow/winnow/internal/harness"
)

// grades are one instance's results under the benchmark's own tests. They are
// kept apart from the verdicts, so that no vote can see them.
type grades struct {
	FormatVersion int    `json:"format_version"`
	Settings      string `json:"settings"` // a hash of all that they depend on
	Error         string `json:"error,omitempty"`
	Warning       string `json:"warning,omitempty"`
	Control       packed `json:"control,omitempty"` // the output that shows Error
	Script        packed `json:"script,omitempty"`  // the eval.sh that ran
	// Patches holds only the grades of runs in which the environment was shown to work.
	Patches map[patchKey]*grade `json:"patches"`
}

// patchKey stands for a prediction's text. Only equal text is sure to fare equally under the harness's ways of applying.
type patchKey string

func keyOf(patch string) patchKey {
	return patchKey(fmt.Sprintf("%.16x", sha256.Sum256([]byte(patch))))
}

// grade is one patch's outcome, with the logs that the harness would keep.
type grade struct {
	harness.Outcome
	Diff     packed `json:"diff,omitempty"` // what was applied, if the prediction is not a diff itself
	Applying packed `json:"applying,omitempty"`
	Output   packed `json:"output,omitempty"`

	listed harness.Statuses // not kept
}

func readGrades(path string) (*grades, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var g grades
	return &g, json.Unmarshal(data, &g)
}

// packed is gzipped text, so that an instance's logs travel in one small file.
type packed []byte

func pack(text string) packed {
	if text == "" {
		return nil
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // a buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

func (p packed) text() string {
	var text strings.Builder
	if r, err := gzip.NewReader(bytes.NewReader(p)); err == nil {
		_, _ = io.Copy(&text, r) // a damaged log is kept as far as it goes; no label rests on it
	}
	return text.String()
}
