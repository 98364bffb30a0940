package hooks

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/code/extract"
)

// foresee gives the new text of each changed file, or under "" why there is none.
func (d *desk) foresee(p agents.Payload) map[string]string {
	texts := map[string]string{}
	err := eachEdit(d.Context(), p, (*extract.Language).IsCode, func(_ *edit, change *candidates.Change) error {
		for _, f := range change.Files {
			if texts[f.Path] = "deleted"; f.New != nil {
				texts[f.Path] = string(f.New.Content)
			}
		}
		return nil
	})
	if isSkip(err) {
		texts[""] = "skipped"
	} else if err != nil {
		texts[""] = "degraded"
	}
	return texts
}

func TestEditsAreForeseenAsTheAgentsMakeThem(t *testing.T) {
	d := newDesk(t, map[string]string{
		"a.py": "x\ny\nx\nz\n", "crlf.py": "a\r\nb\r\n", "bom.py": "\ufeffa\n", "quote.py": "é = “a”\n", "sub/b.py": "b\n", "notes.txt": "n\n",
		"big.py": strings.Repeat("#\n", 600_000), "big.md": strings.Repeat("#\n", 600_000),
	})
	outside := filepath.Join(t.TempDir(), "out.py")
	for link, target := range map[string]string{"in.py": "a.py", "out.py": outside} {
		if err := os.WriteFile(outside, nil, 0o644); err != nil || os.Symlink(target, filepath.Join(d.repo, link)) != nil {
			t.Fatal("cannot make the links", err)
		}
	}
	inSub := d.patch("*** Update File: ../a.py\n-y\n+Y\n*** Update File: b.py\n-b\n+B\n")
	inSub.Cwd = filepath.Join(d.repo, "sub")
	type texts = map[string]string
	skipped, degraded := texts{"": "skipped"}, texts{"": "degraded"}
	for name, c := range map[string]struct {
		call agents.Payload
		want texts
	}{
		"write":            {d.write("new/c.py", "c\n"), texts{"new/c.py": "c\n"}},
		"write the same":   {d.write("sub/b.py", "b\n"), skipped},
		"no content":       {d.call("Write", object{"file_path": "a.py"}), degraded},
		"no new string":    {d.call("Edit", object{"file_path": "a.py", "old_string": "y"}), degraded},
		"edit":             {d.edit("a.py", "y", "Y"), texts{"a.py": "x\nY\nx\nz\n"}},
		"delete a line":    {d.edit("a.py", "y", ""), texts{"a.py": "x\nx\nz\n"}},
		"absent":           {d.edit("a.py", "q", "Q"), skipped},
		"twice":            {d.edit("a.py", "x", "X"), skipped},
		"no file":          {d.edit("none.py", "x", "X"), skipped},
		"create by edit":   {d.edit("none.py", "", "X"), texts{"none.py": "X"}},
		"all":              {d.call("Edit", object{"file_path": "a.py", "old_string": "x", "new_string": "X", "replace_all": true}), texts{"a.py": "X\ny\nX\nz\n"}},
		"crlf":             {d.edit("crlf.py", "a\nb", "a\nc\nb"), texts{"crlf.py": "a\r\nc\r\nb\r\n"}},
		"curly quotes":     {d.edit("quote.py", `"a"`, "1"), texts{"quote.py": "é = 1\n"}},
		"link":             {d.edit("in.py", "y", "Y"), texts{"a.py": "x\nY\nx\nz\n"}},
		"link out":         {d.write("out.py", "x"), skipped},
		"too large":        {d.write("big.py", "x"), degraded},
		"large, not code":  {d.write("big.md", "x"), skipped},
		"another tool":     {d.call("Read", nil), skipped},
		"multi":            {d.call("MultiEdit", object{"file_path": "a.py", "edits": []object{{"old_string": "y", "new_string": "w"}, {"old_string": "w\nx", "new_string": "v"}}}), texts{"a.py": "x\nv\nz\n"}},
		"first match":      {d.patch("*** Update File: a.py\n@@\n-x\n+X\n"), texts{"a.py": "X\ny\nx\nz\n"}},
		"below a line":     {d.patch("*** Update File: a.py\n@@ y\n-x\n+X\n"), texts{"a.py": "x\ny\nX\nz\n"}},
		"after a hunk":     {d.patch("*** Update File: a.py\n@@\n-y\n+Y\n@@\n-x\n+X\n"), texts{"a.py": "x\nY\nX\nz\n"}},
		"only new lines":   {d.patch("*** Update File: a.py\n@@ y\n+w\n"), texts{"a.py": "x\ny\nx\nz\nw\n"}},
		"at the end":       {d.patch("*** Update File: a.py\n@@\n-z\n+Z\n*** End of File\n"), texts{"a.py": "x\ny\nx\nZ\n"}},
		"loose match":      {d.patch("*** Update File: quote.py\n@@\n-  é = \"a\"\n+b\n"), texts{"quote.py": "b\n"}},
		"patch after bom":  {d.patch("*** Update File: bom.py\n@@\n-a\n+b\n"), texts{"bom.py": "b\n"}},
		"add over a file":  {d.patch("*** Add File: " + filepath.Join(d.repo, "a.py") + "\n+n\n"), texts{"a.py": "n\n"}},
		"delete, then add": {d.patch("*** Delete File: a.py\n*** Add File: a.py\n+n\n"), texts{"a.py": "n\n"}},
		"move":             {d.patch("*** Update File: sub/b.py\n*** Move to: c.py\n@@\n-b\n+c\n"), texts{"sub/b.py": "deleted", "c.py": "c\n"}},
		"move into code":   {d.patch("*** Update File: notes.txt\n*** Move to: c.py\n@@\n-n\n+c\n"), texts{"c.py": "c\n"}},
		"from a folder":    {inSub, texts{"a.py": "x\nY\nx\nz\n", "sub/b.py": "B\n"}},
		"hunk is absent":   {d.patch("*** Update File: a.py\n@@\n-q\n+Q\n"), skipped},
		"not a patch":      {d.call("apply_patch", object{"command": "hello"}), degraded},
		"stray line":       {d.patch("*** Update File: a.py\n@@\nx\n"), degraded},
	} {
		if diff := cmp.Diff(c.want, d.foresee(c.call)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAPatchOfDistinctLinesGivesTheIntendedText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var old, want string
		var body []string
		for i := range 1 + random.IntN(20) {
			line := fmt.Sprint("line ", i)
			old += line + "\n"
			switch random.IntN(4) {
			case 0:
				body = append(body, "@@", "-"+line)
			case 1:
				body, want = append(body, "@@", " "+line, "+new"), want+line+"\nnew\n"
			default:
				want += line + "\n"
			}
		}
		if got, err := applyChunks(old, body); err != nil || got != want {
			t.Fatalf("%q on %q gave %q, %v", body, old, got, err)
		}
	}
}
