package pipeline

import (
	"fmt"
	"net"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

func TestAFixedPortFailsNobody(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	serve := fmt.Sprintf("import socket, time, lib\ns = socket.create_server(('127.0.0.1', %d))\ntime.sleep(0.5)\nassert lib.N < 4\n",
		listener.Addr().(*net.TCPAddr).Port)
	for _, share := range [][]string{nil, {"/"}} { // with "/", ports are not watched
		request := Request{
			Repo: testkit.Repo(t, map[string]string{"lib.py": "N = 0\n", "check.py": serve}), TestCommand: testkit.Need(t, "python3") + " check.py",
			Options: Options{Jobs: 4, Share: share, CacheDir: t.TempDir()},
		}
		for n := 1; n <= 4; n++ {
			patch := fmt.Sprintf("lib.py\n<<<<<<< SEARCH\nN = 0\n=======\nN = %d\n>>>>>>> REPLACE\n", n)
			request.Candidates = append(request.Candidates, candidates.NewEntry(fmt.Sprint(n), patch))
		}
		for _, c := range mustValidate(t, request).Candidates {
			if (c.Regression == verdict.Passed) != (c.ID != "4") {
				t.Errorf("sharing %q: %s is %s: %s", share, c.ID, c.Regression, c.Reason)
			}
		}
	}
}
