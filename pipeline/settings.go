package pipeline

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/runner"
)

// settings are a request once it is checked and its defaults are filled in. They never change.
type settings struct {
	Request
	spec runner.Spec
	env  []string // all that commands inherit, which keeps credentials from model-written code
}

// manner is what a batch sets beyond Request's own fields, for a run that nobody watches.
type manner struct {
	workDir         string              // the repository's folder in the benchmark's image, which patches may name
	variables       []string            // more NAME=value for the commands
	slots           *semaphore.Weighted // one for each command, shared with other runs
	preparers       int                 // candidates prepared at once; 0 is one for each core
	untrustedRepros bool                // leave out a reproduction that does not fit, and run only the tests that fail at the base
	startOver       bool                // replace a verdict file that was made with other settings
	image           *image              // runs the commands, in place of sandboxes; the Validator closes it
	asBuilt         bool                // Repo is an image's own, so its edits and built files are part of the base
	carryIgnored    bool                // its built files are, whatever its edits
}

func newSettings(request Request) (s *settings, err error) {
	s = &settings{Request: request}
	if s.spec, err = s.settle(); err != nil {
		return nil, err
	}
	s.slots = cmp.Or(s.slots, semaphore.NewWeighted(int64(s.Jobs)))
	s.preparers = cmp.Or(s.preparers, runtime.GOMAXPROCS(0))
	inherited := []string{"PATH", "HOME", "LANG", "TMPDIR"}
	if s.image != nil {
		inherited = nil // it has its own
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(inherited, s.PassEnv...)))) {
		overridden := slices.ContainsFunc(s.variables, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if value, ok := os.LookupEnv(name); ok && !overridden {
			s.env = append(s.env, name+"="+value)
		}
	}
	s.env = append(s.env, s.variables...)
	return s, nil
}

func (s *settings) fullTimeout() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

func (s *settings) needsTests() bool {
	return runner.NamesTests(s.TestCommand) ||
		slices.ContainsFunc(s.Reproductions, func(p Reproduction) bool { return runner.NamesTests(p.Command) })
}

// fingerprint is the settings that some stored result depends on, by the names that users know.
type fingerprint map[string]string

// A bearing is the least that a setting can change. Each takes in those above it.
type bearing int

const (
	onCommands bearing = iota // what one command does: grades rest on these
	onVerdicts                // a verdict that was already given: resuming rests on these
	onPools                   // which verdicts are given, and what else a file holds: shards must agree on these
)

// settingTimeout may differ on resuming: only the verdicts that timed out depend on it.
const settingTimeout = "--timeout"

// fingerprint covers every option but Jobs, CacheDir and Resume, which change no result.
func (o Options) fingerprint(upTo bearing) fingerprint {
	f := fingerprint{}
	for _, level := range []map[string]any{
		onCommands: {
			"--report": cmp.Or(o.Report, "auto"), "--carry": strings.Join(o.Carry, " "), "--share": strings.Join(o.Share, " "),
			"--isolate-net": o.IsolateNet, "--memory": o.Memory, settingTimeout: o.Timeout,
			"--pass-env": slices.Sorted(slices.Values(o.PassEnv)),
		},
		onVerdicts: {
			"--lint-fail-on": o.LintFailOn, "--checker": o.Checkers, "--retries": o.Retries, "--repeat-baseline": o.RepeatBaseline,
		},
		onPools: {
			"--run-timeout": o.RunTimeout, "--python": o.Python, "--nearest-tests": o.NearestTests, "--sandbox": o.Sandbox,
			"--blast-radius": o.BlastRadius, "--protect": o.Protect, "--allow-test-edits": o.AllowTestEdits,
			"--allow-test-config-edits": o.AllowTestConfigEdits, "--always-repro": o.AlwaysRepro, "--no-canary": o.NoCanary,
			"--no-tests": o.NoTests, "--until-decided": o.UntilDecided, "--fail-early": o.FailEarly, "--no-rivals": o.NoRivals,
			"--fast": o.Fast, "strategy to confirm by": o.ConfirmBy,
		},
	}[:upTo+1] {
		for name, value := range level {
			f[name] = fmt.Sprint(value)
		}
	}
	return f
}

// fingerprint adds what only the machine that runs the commands knows.
func (s *settings) fingerprint(upTo bearing, commit string) fingerprint {
	var variables strings.Builder
	for _, name := range slices.Sorted(slices.Values(s.PassEnv)) {
		fmt.Fprintf(&variables, "%s=%q\n", name, os.Getenv(name))
	}
	f := s.Options.fingerprint(upTo)
	f["base"], f["--setup-cmd"], f["--report"] = commit, s.SetupCommand, s.spec.String()
	if s.image != nil {
		f["base"] += " in " + s.image.name
	}
	f["--pass-env"] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(variables.String()+strings.Join(s.variables, "\n"))))
	return f
}

// differences names, sorted, the settings that both have and that differ.
func (f fingerprint) differences(other fingerprint) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		value, recorded := other[name]
		return !recorded || value == f[name]
	})
}

// digest stands in a fingerprint for a value that is long or private.
func digest(value any) string {
	text, _ := json.Marshal(value) // ours always encode
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
