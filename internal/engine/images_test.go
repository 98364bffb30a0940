package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

// startRegistry serves the images one, two, three and limited on 127.0.0.1. The last is refused to the first two pulls.
func startRegistry(t *testing.T, pulls func(name string) int) (host string) {
	documents, repo := map[string][]byte{}, t.TempDir()
	describe := func(kind string, content []byte) (descriptor, digest string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		documents[digest] = content
		return fmt.Sprintf(`{"mediaType":"application/vnd.oci.image.%s","digest":%q,"size":%d}`, kind, digest, len(content)), digest
	}
	for _, name := range []string{"one", "two", "three", "limited"} {
		testkit.WriteFiles(t, repo, map[string]string{"name": name})
		layer, digest := describe("layer.v1.tar", testkit.RootArchive(t, repo, "sh"))
		config, _ := describe("config.v1+json", fmt.Appendf(nil,
			`{"architecture":%q,"os":"linux","rootfs":{"type":"layers","diff_ids":[%q]}}`, runtime.GOARCH, digest))
		documents[name] = fmt.Appendf(nil, `{"schemaVersion":2,"config":%s,"layers":[%s]}`, config, layer)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, code, message string) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, message)
		}
		switch parts := strings.Split(r.URL.Path, "/"); {
		case len(parts) < 5:
		case parts[3] == "blobs":
			_, _ = w.Write(documents[parts[4]])
		case parts[2] == "limited" && pulls("limited") <= 2:
			refuse(http.StatusTooManyRequests, "TOOMANYREQUESTS", "You have reached your pull rate limit")
		case documents[parts[2]] == nil:
			refuse(http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
		default:
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			_, _ = w.Write(documents[parts[2]])
		}
	}))
	t.Cleanup(server.Close)
	host = server.Listener.Addr().String()
	folder, name := filepath.Split(os.Getenv("CONTAINERS_REGISTRIES_CONF"))
	settings, _ := os.ReadFile(folder + name)
	testkit.WriteFiles(t, folder, map[string]string{name: fmt.Sprintf("%s[[registry]]\nlocation = %q\ninsecure = true\n", settings, host)})
	return host
}

func TestPulls(t *testing.T) {
	testkit.UsePodman(t)
	bin := t.TempDir()
	testkit.WriteFiles(t, bin, map[string]string{"podman": "#!/bin/sh\necho \"$@\" >>" + bin + "/calls\nexec " + testkit.Need(t, "podman") + " \"$@\"\n"})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	var host string
	pulls := func(name string) int {
		calls, _ := os.ReadFile(filepath.Join(bin, "calls"))
		return strings.Count(string(calls), "pull --quiet "+host+"/"+name+"\n")
	}
	host, firstPause = startRegistry(t, pulls), time.Millisecond

	unbounded := openEngine(t, 0).images
	if _, err := unbounded.get(t.Context(), host+"/limited"); err != nil || pulls("limited") != 3 {
		t.Errorf("a rate limit gives %v after %d pulls", err, pulls("limited"))
	}
	if _, err := unbounded.get(t.Context(), host+"/absent"); err == nil || errors.As(err, new(Error)) || pulls("absent") != 1 {
		t.Errorf("a missing image gives %v after %d pulls", err, pulls("absent"))
	}
	one, err := unbounded.get(t.Context(), host+"/one")
	if err != nil {
		t.Fatal(err)
	}

	bounded := openEngine(t, one.Size*3/2).images
	for _, name := range []string{"one", "two", "three"} {
		release := bounded.hold(host + "/" + name)
		if _, err := bounded.get(t.Context(), host+"/"+name); err != nil {
			t.Fatal(err)
		}
		release()
	}
	left := testkit.Podman(t, "images", "--sort", "repository", "--format", "{{.Repository}}")
	if left = strings.ReplaceAll(left, host+"/", ""); left != "limited\none\nthree" {
		t.Errorf("the bound left %q, not the images that were there before and the newest", left)
	}
}

func TestOnlyANameWithoutARegistryGetsDockers(t *testing.T) {
	for name, prefix := range map[string]string{"a/b:latest": "docker.io/", "b": "docker.io/", "localhost/b": "", "r.example/b": "", "r:5000/b": ""} {
		if got := qualified(name); got != prefix+name {
			t.Errorf("%s becomes %s", name, got)
		}
	}
}
