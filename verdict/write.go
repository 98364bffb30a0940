package verdict

import (
	"bufio"
	"encoding/json"
	"io"
)

// Write writes the file as JSONL: the run, the candidates, and the closing record if it has one.
func (f *File) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	err := encode(out, struct {
		Record string `json:"record"`
		*Run
	}{"run", &f.Run})
	for i := 0; err == nil && i < len(f.Candidates); i++ {
		err = f.Candidates[i].Write(out)
	}
	if err == nil && f.End != nil {
		err = encode(out, struct {
			Record string `json:"record"`
			*End
		}{"end", f.End})
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Write appends the candidate's line to an unfinished file, in a single call of w.
func (c Candidate) Write(w io.Writer) error {
	if c.Apply.Reasons == nil {
		c.Apply.Reasons = []string{}
	}
	return encode(w, struct {
		Record string `json:"record"`
		*Candidate
	}{"candidate", &c})
}

func encode(w io.Writer, record any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(record)
}
