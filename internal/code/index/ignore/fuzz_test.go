package ignore_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/index/ignore"
)

// The index's tests compare these rules with git's own.
func FuzzRules(f *testing.F) {
	f.Add("*.o\n!/a/**/b[0-9[:alpha:]]/\n\\#x\\ \r\n", "a/c/b1", true)
	f.Add("**/[!a-c\\]]?*/**\n", "x/dé/y z", false)
	f.Fuzz(func(t *testing.T, rules, path string, caseless bool) {
		if !fs.ValidPath(path) || strings.ContainsAny(path, "\r\n") {
			return
		}
		literal := "/"
		for _, b := range []byte(path) {
			literal += string([]byte{'\\', b})
		}
		for _, isFolder := range []bool{false, true} {
			ignore.New(caseless).With("", rules).Ignores(path, isFolder)
			if !ignore.New(caseless).With("", rules+"\n"+literal).Ignores(path, isFolder) ||
				ignore.New(caseless).With("", rules+"\n!"+literal).Ignores(path, isFolder) {
				t.Error("the last rule, which spells the path, does not decide")
			}
		}
	})
}
