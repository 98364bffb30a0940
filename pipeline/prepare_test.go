package pipeline

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func addedModules(folder string, n int) string {
	var diff strings.Builder
	for i := range n {
		fmt.Fprintf(&diff, "--- /dev/null\n+++ b/%s/p%d/m%d.py\n@@ -0,0 +1,8 @@\n", folder, i/20, i%20)
		fmt.Fprintf(&diff, "+import os\n+from p%d import m%d\n+from .m%d import get\n+def get(a):\n+    return os.path.join(a, '%d')\n",
			i/20, (i+1)%20, (i+2)%20, i)
		fmt.Fprintf(&diff, "+class C:\n+    def run(self, x):\n+        return m%d.get(x.get())\n", (i+1)%20)
	}
	return diff.String()
}

// Bytes allocated stand for the work done, since they do not depend on how busy the machine is.
func TestAddedFilesCostInProportion(t *testing.T) {
	repo := testkit.Repo(t, map[string]string{"app/m.py": "x = 1\n"})
	cost := func(folder string, n int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustValidate(t, Request{
			Repo: repo, Options: Options{NoTests: true, CacheDir: t.TempDir()},
			Candidates: []candidates.Entry{candidates.NewEntry("c", addedModules(folder, n))},
		})
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, folder := range []string{"build/lib", "app/generated"} {
		if few, many := cost(folder, 150), cost(folder, 1500); many > 14*few {
			t.Errorf("in %s, ten times the files cost %.0f times as much", folder, many/few)
		}
	}
}
