package testkit

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Browse opens an inspecting page in headless Chromium, with other pages beside it and no network
// but loopback. It returns the markup that the inspector's script leaves in its <pre id="found">.
func Browse(t testing.TB, inspector string, pages map[string]string) string {
	t.Helper()
	chromium, dir := Need(t, "chromium"), t.TempDir()
	pages["inspector.html"] = inspector
	WriteFiles(t, dir, pages)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--allow-file-access-from-files", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, chromium, append(args, "file://"+filepath.Join(dir, "inspector.html"))...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, printed, _ := strings.Cut(string(out), `<pre id="found">`)
	printed, _, _ = strings.Cut(printed, "</pre>")
	return printed
}
