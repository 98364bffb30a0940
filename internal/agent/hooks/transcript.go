package hooks

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/agent/agents"
)

// A transcriptLine is what the gates read of a line that Claude Code or Codex keeps about a session.
// Neither documents this, so a line of another shape is passed over.
type transcriptLine struct {
	Message struct { // Claude Code
		Content []struct {
			Type, Name string
			Input      json.RawMessage
			ID         string `json:"tool_use_id"`
			Failed     bool   `json:"is_error"`
		}
	}
	Payload struct { // Codex
		Type, Name, Namespace, Arguments string
		ID                               string `json:"call_id"`
		Output                           json.RawMessage
	}
}

// readTranscript visits the lines that hold a word, in a session's transcript and in those of its subagents.
func readTranscript(path, word string, visit func(transcriptLine)) error {
	err := readLines(path, word, visit)
	folder := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(folder) // most sessions have none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			err = errors.Join(err, readLines(filepath.Join(folder, entry.Name()), word, visit))
		}
	}
	return err
}

func readLines(path, word string, visit func(transcriptLine)) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errors.New(path + " is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for reader := bufio.NewReader(file); ; {
		text, err := reader.ReadBytes('\n')
		if bytes.Contains(text, []byte(word)) {
			var line transcriptLine
			_ = json.Unmarshal(text, &line) // the fields that fit are still filled
			visit(line)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// calls lists the line's tool calls as a hook would have seen them.
func (l transcriptLine) calls() (calls []agents.Payload) {
	for _, block := range l.Message.Content {
		if block.Type == "tool_use" {
			calls = append(calls, agents.Payload{Tool: block.Name, Input: block.Input})
		}
	}
	if call := l.Payload; call.Type == "function_call" {
		if strings.HasPrefix(call.Namespace, "mcp__") {
			call.Name = strings.TrimSuffix(call.Namespace, "__") + "__" + call.Name
		}
		calls = append(calls, agents.Payload{Tool: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return calls
}

// noteEdits records, by the call's id, whether each edit that ends in this line was written.
func (l transcriptLine) noteEdits(written map[string]bool) {
	for _, block := range l.Message.Content {
		if block.Type == "tool_result" {
			written[block.ID] = !block.Failed
		}
	}
	if strings.HasSuffix(l.Payload.Type, "_call_output") {
		written[l.Payload.ID] = bytes.Contains(l.Payload.Output, []byte("Success. Updated the following files"))
	}
}
