package agents

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// ExitBlock is the only exit code that stops a tool call. After any other failure the call runs.
const ExitBlock = 2

type answerKind int

const (
	silent answerKind = iota
	advice
	denial
	block
	notice
)

// Answer is a hook's reply. The zero value lets the call go on in silence.
// No answer approves a call: that would skip the agent's permission prompt.
type Answer struct {
	kind        answerKind
	event, text string
}

// Block stops a PreToolUse call by exit code, and gives the reason to the model.
func Block(reason string) Answer { return Answer{kind: block, text: explained(reason)} }

// Deny stops a PreToolUse call by a decision in JSON.
func Deny(reason string) Answer {
	return Answer{kind: denial, event: PreToolUse, text: explained(reason)}
}

// Advise gives the model text to read, and decides nothing.
func Advise(event, text string) Answer { return Answer{kind: advice, event: event, text: text} }

// explained never returns "": Codex treats a refusal without a reason as a broken hook, and runs the call.
func explained(reason string) string { return cmp.Or(strings.TrimSpace(reason), "blocked by winnow") }

// Stops reports whether the answer keeps the call from running.
func (a Answer) Stops() bool { return a.kind == block || a.kind == denial }

// Text is the reason or the advice.
func (a Answer) Text() string { return a.text }

type specificOutput struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// Write sends the answer and returns the hook's exit code.
func (a Answer) Write(stdout, stderr io.Writer) int {
	var output struct {
		Specific *specificOutput `json:"hookSpecificOutput,omitempty"`
		ForUser  string          `json:"systemMessage,omitempty"`
	}
	switch a.kind {
	case silent:
		return 0
	case block:
		_, _ = io.WriteString(stderr, a.text+"\n") // the exit code blocks even if nobody reads
		return ExitBlock
	case advice:
		output.Specific = &specificOutput{Event: a.event, Context: a.text}
	case denial:
		output.Specific = &specificOutput{Event: a.event, Decision: "deny", Reason: a.text}
	case notice:
		output.ForUser = a.text
	}
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(output); err != nil && a.kind == denial {
		return Block(a.text).Write(stdout, stderr)
	}
	return 0
}
