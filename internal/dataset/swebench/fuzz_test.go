package swebench

import (
	"bytes"
	"os"
	"testing"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/dataset/score"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// FuzzRecords reads a file as each kind of a benchmark's records.
func FuzzRecords(f *testing.F) {
	for _, name := range []string{"list.json", "map.json", "two.jsonl"} {
		seed, err := os.ReadFile("../../../fixtures/instances/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	const row = `{"instance_id": "o__r-1", "repo": "o/r", "base_commit": "c", "FAIL_TO_PASS": "['a', \"b\\x41\"]", `
	for _, seed := range []string{
		row + `"version": NaN, "model_patch": "p", "model_name_or_path": "m", "resolved": true}`,
		row + `"test_patch": "--- /dev/null\n+++ b/t.py\n@@ -0,0 +1 @@\n+x\n", "install_config": {"test_cmd": "pytest"}}`,
		row + `"test_cmds": ["pytest -rA"], "log_parser": "pytest", "dockerhub_tag": "t"}`,
		`{"org": "O", "repo": "R", "number": 7.0, "base": {"sha": "c"}, "f2p_tests": {"a": {}}, "fix_patch": "p"}`,
		`{"repo_name": "r", "docker_image": "n/r:d", "parsed_commit_content": "{\"old_commit_hash\": \"d\"}", "expected_output_json": "{}"}`,
		"instance_id,repo,base_commit,FAIL_TO_PASS\ni,o/r,c,\"['a']\"\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		check := func(record textio.Record, err error) bool {
			if err == nil && record.Err == nil {
				if instance, err := DecodeInstance(record); err == nil && (instance.ID == "" || instance.TimeLimit() <= 0) {
					t.Errorf("accepted an instance that cannot run: %+v", instance)
				}
			}
			return true
		}
		textio.Records(bytes.NewReader(data))(check)
		_ = readCSV(bytes.NewReader(data), check)
		for p, err := range predictions.Read(bytes.NewReader(data)) {
			if err == nil && p.Err == nil && p.Model == "" {
				t.Errorf("a prediction has no name: %+v", p)
			}
		}
		_, _ = score.ReadLabels(bytes.NewReader(data))
	})
}
