package fleet_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"go.temporal.io/api/enums/v1"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/fleet/devserver"
)

func TestAKilledWorkerAndARestartedServerChangeNothing(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := newStory(t, server.Address, 8)
	want := s.alone()
	s.closeGate()
	workers := []*process{s.worker(), s.worker(), s.worker()}
	submit := s.submit("--lost-after", "3", "--attempts", "20")
	s.waitHeld(3)
	waitFor(t, "each worker to save its verdicts so far", func() bool { return s.saved() >= 3 })
	workers[0].stop(syscall.SIGKILL)
	must(t, server.Restart())
	s.openGate()
	submit.exits(0, "[8/8]")
	testkit.SameBatch(t, want, s.out)
	for n := range 8 {
		if count := strings.Count(submit.said(), fmt.Sprintf("] calc-%d: ", n)); count != 1 {
			t.Errorf("calc-%d was collected %d times", n, count)
		}
	}
	orphan := regexp.MustCompile(`calc-\d: started`).FindString(workers[0].said())
	if orphan == "" || !strings.Contains(workers[1].said()+workers[2].said(), orphan) {
		t.Errorf("no other worker took over the killed one's instance (%q)", orphan)
	}
}

func TestOnOneServer(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for name, test := range map[string]func(*testing.T, *devserver.Server){
		"a stopped worker's instance is resumed": testHandOver,
		"the submitter may be lost":              testLostSubmitter,
		"Ctrl-C cancels":                         testCancel,
		"only machines' faults are retried":      testRetries,
		"a bucket serves as the store":           testBucket,
		"a damaged result fails its instance":    testDamage,
		"history is bounded":                     testHistory,
		"TLS and API keys":                       testSecurity,
		"bad settings are named":                 testBadSettings,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func testHandOver(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 1)
	want := s.alone()
	s.closeGate()
	first, submit := s.worker(), s.submit()
	s.waitHeld(1)
	first.stop(syscall.SIGTERM).exits(0, "calc-0: given back")
	s.openGate()
	s.worker()
	submit.exits(0)
	testkit.SameBatch(t, want, s.out)
	if runs := s.runs("$1 + $2"); runs != 2 {
		t.Errorf("the fix ran %d times, want once before the hand-over and once for its grade", runs)
	}
}

func testLostSubmitter(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 2)
	want := s.alone()
	s.closeGate()
	s.submit("--detach").exits(0, "no worker is on the queue", "starting the workflow")
	worker, submit := s.worker(), s.submit()
	submit.waitToSay("joining the workflow")
	s.waitHeld(1)
	submit.stop(syscall.SIGKILL)
	s.openGate()
	waitFor(t, "the worker to go on alone", func() bool { return strings.Count(worker.said(), ": done") == 2 })
	s.submit().exits(0, "joining the workflow")
	if started := strings.Count(worker.said(), ": started"); started != 2 {
		t.Errorf("%d instances were started, want 2", started)
	}
	testkit.SameBatch(t, want, s.out)

	// A finished folder is resumed, as by winnow batch.
	before := s.runs("\n")
	s.submit().exits(0, "starting the workflow")
	if again := s.runs("\n") - before; again != 0 {
		t.Errorf("%d commands ran again", again)
	}
	testkit.SameBatch(t, want, s.out)
}

func testCancel(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 2)
	s.closeGate()
	s.submit("--detach", "--retries", "0").exits(0)
	submit := s.submit("--lost-after", "8")
	submit.waitToSay("which had other inputs or settings")
	submit.waitToSay("starting the workflow")
	s.worker()
	s.waitHeld(1)
	submit.stop(syscall.SIGINT).exits(130)
	s.waitHeld(0)
	s.openGate()
	s.submit().exits(0, "starting the workflow", "[2/2]")
}

func testRetries(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 3)
	envs, err := os.ReadFile(s.Envs)
	must(t, err)
	must(t, os.WriteFile(s.Envs, append(envs, "[instance.calc-2]\nsetup_cmd = 'exit 3'\n"...), 0o644))
	// As docker does, the launcher exits 125 when it has no container: once for calc-0, always for calc-1.
	s.worker("--jobs", "2", "--launcher", fmt.Sprintf(`cd '%s'; echo launch-{instance_id} >> runs
		case {instance_id} in calc-0) mkdir once && exit 125;; calc-1) echo no such image >&2; exit 125;; esac; {command}`, s.dir))
	s.submit("--attempts", "2", "--lost-after", "5").exits(1, "2 of 3 instances failed")
	for n, want := range []struct {
		launches int
		failure  string
	}{{2, "^$"}, {2, "^no worker finished it in 2 attempts: .*no such image"}, {1, "set-up"}} {
		row := s.summary().Instances[n]
		if launches := s.runs("launch-" + row.ID); launches != want.launches || !regexp.MustCompile(want.failure).MatchString(row.Error) {
			t.Errorf("%s: %d launches and the error %q, want %+v", row.ID, launches, row.Error, want)
		}
	}
}

func testBucket(t *testing.T, server *devserver.Server) {
	backend := s3mem.New()
	must(t, backend.CreateBucket("patches"))
	s3 := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(s3.Close)
	query := "?region=test&use_path_style=true&prefix=winnow/&endpoint=" + s3.URL

	s := newStory(t, server.Address, 2)
	want := s.alone()
	s.submit("--store", "s3://misspelt"+query).exits(2, "--store", "NoSuchBucket")
	s.flags = append(s.flags, "--store", "s3://patches"+query)
	s.worker()
	s.submit().exits(0)
	testkit.SameBatch(t, want, s.out)
	objects, err := backend.ListBucket("patches", &gofakes3.Prefix{HasPrefix: true, Prefix: "winnow/blobs/"}, gofakes3.ListBucketPage{})
	if must(t, err); len(objects.Contents) < 6 {
		t.Errorf("the bucket has %d blobs, want a job, verdicts and grades for each instance", len(objects.Contents))
	}
}

func testDamage(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 1)
	worker := s.worker()
	s.submit("--detach").exits(0)
	worker.waitToSay("calc-0: done")
	blobs, _ := filepath.Glob(filepath.Join(s.store, "blobs", "*"))
	for _, blob := range blobs {
		data, err := os.ReadFile(blob)
		must(t, err)
		must(t, os.WriteFile(blob, []byte(strings.ReplaceAll(string(data), `"failed"`, `"passed"`)), 0o644))
	}
	s.submit().exits(1, "FAILED calc-0: its result is damaged or missing in the store")
	s.submit().exits(0)
}

// The clones are missing, which makes each instance quick.
func testHistory(t *testing.T, server *devserver.Server) {
	const instances = 130
	s := newStory(t, server.Address, instances)
	s.worker("--repos", t.TempDir(), "--at-once", "8")
	submit := s.submit()
	submit.exits(1, fmt.Sprintf("%d of %[1]d instances failed", instances))
	for _, row := range s.summary().Instances {
		if !strings.HasPrefix(row.Error, "there is no clone") {
			t.Fatalf("%s: %s", row.ID, row.Error)
		}
	}
	temporal, err := server.Dial()
	must(t, err)
	defer temporal.Close()
	run := regexp.MustCompile(`winnow-\w{16}-\w+`).FindString(submit.said())
	for id, want := range map[string]int{run: 0, run + "/0-99": 100, run + "/100-129": 30} {
		activities := 0
		for history := temporal.GetWorkflowHistory(t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
			event, err := history.Next()
			if must(t, err); event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED {
				activities++
			}
			if text := event.String(); strings.Contains(text, "calc") {
				t.Fatalf("Temporal saw an instance's data: %s", text)
			}
		}
		if activities != want {
			t.Errorf("%s has %d activities, want %d", id, activities, want)
		}
	}
}

func testBadSettings(t *testing.T, server *devserver.Server) {
	s := newStory(t, server.Address, 1)
	for want, flags := range map[string][]string{
		"neither a folder nor an s3:// URL":    {"--store", "ftp://127.0.0.1/patches"},
		"no such file or directory":            {"--store", filepath.Join(s.dir, "unmounted")},
		"Namespace misspelt is not found":      {"--namespace", "misspelt"},
		"--tls-cert and --tls-key go together": {"--tls-cert", s.Envs},
		"holds no PEM certificate":             {"--tls-ca", s.Envs},
		"must hold the key and nothing else":   {"--api-key-file", s.Envs},
		"--attempts must be from 1":            {"--attempts", "0"},
		"each worker's own setting":            {"--jobs", "2"},
	} {
		s.submit(flags...).exits(2, want)
	}
	s.worker("--repos", s.Envs).exits(2, "is not a folder")
	s.worker("--store", t.TempDir())
	s.submit("--attempts", "1", "--lost-after", "5").exits(1, "the worker's --store lacks the task")
}
