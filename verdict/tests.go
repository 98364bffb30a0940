package verdict

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
)

// Tests are the per-test results of a command at the base. Each list is sorted and whole.
type Tests struct {
	Runner  string   `json:"runner"`
	Passed  []string `json:"passed,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	Skipped []string `json:"skipped,omitempty"` // expected failures too
	Flaky   []string `json:"flaky,omitempty"`   // passed in some repeats only; they judge nobody
	Broken  []string `json:"broken,omitempty"`  // files or packages that did not load
	Cut     bool     `json:"cut,omitempty"`     // the runner did not reach its end
}

const (
	// plainNames is how many passing tests are written readably; more are compressed.
	plainNames = 1000
	// unpackedLimit stops a damaged file from filling memory.
	unpackedLimit = 1 << 30
)

type plainTests Tests

type storedTests struct {
	plainTests
	PassedCount int    `json:"passed_count"`
	PassedGzip  []byte `json:"passed_gzip,omitempty"` // the JSON list
}

// MarshalJSON compresses a long list of passing tests, which keeps the file small.
func (t Tests) MarshalJSON() ([]byte, error) {
	stored := storedTests{plainTests: plainTests(t), PassedCount: len(t.Passed)}
	if len(t.Passed) > plainNames {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		if err := json.NewEncoder(writer).Encode(t.Passed); err != nil {
			return nil, err
		}
		if err := writer.Close(); err != nil {
			return nil, err
		}
		stored.Passed, stored.PassedGzip = nil, packed.Bytes()
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Tests) UnmarshalJSON(data []byte) error {
	var stored storedTests
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*t = Tests(stored.plainTests)
	if stored.PassedGzip == nil {
		return nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(stored.PassedGzip))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, unpackedLimit)).Decode(&t.Passed)
	}
	if err != nil {
		return fmt.Errorf("passed_gzip: %w", err)
	}
	return nil
}
