package checker

import "testing"

func FuzzDiagnostics(f *testing.F) {
	for _, seed := range []string{
		"/r/a.go\n./a.go:3:9: too few arguments\n\thave ()\nvet: b.go:1: x\n",
		"a.ts(1,8): error TS2307: Cannot find module 'x'.\n  more\n/r/a.ts\n",
		"a.py:1:2:1:5: error: Name \"x\" is not defined  [name-defined]\n",
		`{"generalDiagnostics": [{"file": "a.py", "severity": "error", "rule": "r"}], "summary": {"filesAnalyzed": 1}}`,
		`{"root": "/r/Cargo.toml"}` + "\n" + `{"message": {"level": "error", "spans": [{"is_primary": true, "expansion": {"span": {}}}]}}` +
			"\n" + `{"reason":"build-finished"}`,
	} {
		f.Add(uint8(1), seed, seed)
	}
	f.Fuzz(func(t *testing.T, exitCode uint8, stdout, stderr string) {
		for _, tool := range tools {
			o := tool.read(int(exitCode), stdout, stderr)
			readNothing := o.checked != nil && len(o.checked) == 0
			if exitCode != 0 && !o.Halted && len(o.Diagnostics) == 0 && !readNothing {
				t.Errorf("%s: a failed run counts as clean: %+v", tool.name, o)
			}
		}
	})
}
