package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// Status is how one row of a Diagnosis stands.
type Status string

// The statuses. Only Fail makes a diagnosis unhealthy.
const (
	OK    Status = "OK"
	Info  Status = "INFO"
	Warn  Status = "WARN"
	Fail  Status = "FAIL"
	Fixed Status = "FIXED"
)

const recentDays = 7

// Row is one thing that doctor looked at.
type Row struct {
	Status  Status `json:"status"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Diagnosis is what doctor found.
type Diagnosis struct {
	Healthy bool  `json:"healthy"`
	Rows    []Row `json:"rows"`
}

type doctor struct {
	*project
	fix  bool
	rows []Row
}

func (d *doctor) say(status Status, subject, format string, args ...any) {
	d.rows = append(d.rows, Row{status, subject, fmt.Sprintf(format, args...)})
}

// Doctor examines the settings, and tries each gate that is declared or installed. With fix, it reinstalls those that fail.
func Doctor(ctx context.Context, o Options, fix bool) (Diagnosis, error) {
	p, err := open(ctx, o)
	if err != nil {
		return Diagnosis{}, err
	}
	d := &doctor{project: p, fix: fix}
	config := d.config(ctx)
	declared, err := pick("agent", config.Agents(), nil, Agents())
	if err != nil {
		d.say(Fail, "config", "%v", err)
	}
	tried := false
	for _, agent := range Agents() {
		for _, name := range Gates() {
			if name == commitGate && slices.Contains(declared, agent) || d.installed(ctx, agent, name) {
				d.examine(ctx, agent, name)
				tried = true
			}
		}
	}
	if !tried {
		d.say(Fail, "gates", "none is installed; run winnow install")
	}
	if config != nil && Trusted(ctx, d.repo) {
		d.rehearse(ctx)
	}
	d.surroundings()
	d.references(ctx)
	healthy := !slices.ContainsFunc(d.rows, func(r Row) bool { return r.Status == Fail })
	return Diagnosis{healthy, d.rows}, ctx.Err()
}

// config examines every file of settings that git knows of, and returns the root's.
func (d *doctor) config(ctx context.Context) (atRoot *gate.Config) {
	out, _ := git.Run(ctx, d.Root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*/winnow.toml", "*/klasp.toml")
	dirs := []string{"."}
	for file := range strings.SplitSeq(string(out), "\x00") {
		if dir := filepath.Dir(file); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	before := len(d.rows)
	for _, dir := range dirs {
		config, err := gate.Load(filepath.Join(d.Root, dir))
		if err != nil {
			d.say(Fail, "config", "%v", err)
		} else if config != nil {
			d.checks(config, filepath.Join(dir, filepath.Base(config.Path)))
		}
		if dir == "." {
			atRoot = config
		}
	}
	if len(d.rows) == before {
		d.say(Warn, "config", "no checks are declared, so the commit gate blocks nothing; run winnow init")
	}
	return atRoot
}

// checks looks for each check's programs. A script's may be conditional, so their absence is only a warning.
func (d *doctor) checks(config *gate.Config, name string) {
	status := OK
	if len(config.Checks) == 0 {
		status = Warn
	}
	d.say(status, "config", "%s declares %s", name, render.Count(len(config.Checks), "check"))
	for _, check := range config.Checks {
		for i, program := range check.Source.Programs() {
			path := program
			if strings.Contains(program, "/") && !filepath.IsAbs(program) {
				path = filepath.Join(check.Folder(config, d.Root), program)
			}
			switch subject := "check " + check.Name; {
			case exec.Command("/bin/sh", "-c", `command -v -- "$1"`, "sh", path).Run() == nil:
				if i == 0 {
					d.say(OK, subject, "%s is found", program)
				}
			case i == 0:
				d.say(Fail, subject, "%s is not found", program)
			default:
				d.say(Warn, subject, "%s is not found", program)
			}
		}
	}
}

// rehearse finds the checks that fail on old faults, and so would block every commit.
func (d *doctor) rehearse(ctx context.Context) {
	for _, check := range gate.Run(ctx, gate.CommitIn(d.Root)).Checks {
		if check.Outcome == gate.Fail {
			d.say(Warn, "check "+check.Name, "it would fail a commit now; winnow gate --trigger commit says why")
		}
	}
}

func (p *project) installed(ctx context.Context, agent, name string) bool {
	plan := newPlan(p.Options)
	for _, part := range p.parts(ctx, agent, []string{name}, false) {
		plan.remove(part)
	}
	return slices.ContainsFunc(plan.files, func(f *file) bool { return f.text != f.oldText() })
}

func (d *doctor) examine(ctx context.Context, agent, name string) {
	subject := agent + " " + name + " gate"
	proved, err := d.prove(ctx, agent, name)
	status := OK
	if err != nil && d.fix {
		plan := newPlan(d.Options)
		for _, part := range d.parts(ctx, agent, []string{name}, false) {
			plan.add(part)
		}
		result := plan.apply(ctx)
		if name == commitGate {
			d.trust(&result)
		}
		for _, change := range result.Changes {
			if change.Action == Refused {
				d.say(Fail, subject, "%s cannot be mended: %s", change.Path, change.Reason)
				return
			}
		}
		was := err
		proved, err = d.prove(ctx, agent, name)
		status, proved = Fixed, fmt.Sprintf("%v; now it %s", was, proved)
	}
	if err != nil {
		d.say(Fail, subject, "%v", err)
		return
	}
	if d.say(status, subject, "%s", proved); name == commitGate && surfaceOf(agent).note != "" {
		d.say(Info, subject, "%s", surfaceOf(agent).note)
	}
}

// prove says what the gate was seen to do, or why it does not work.
func (d *doctor) prove(ctx context.Context, agent, name string) (string, error) {
	var seen []string
	s := surfaceOf(agent)
	if s.settings != "" {
		did, err := d.proveToolHooks(ctx, agent, name)
		if err != nil {
			return "", err
		}
		seen = append(seen, did)
	}
	if name == commitGate && s.gitHooks {
		if err := d.proveGitHooks(ctx); err != nil {
			return "", err
		}
		seen = append(seen, "blocked a real git commit and git push")
	}
	if agent == aider {
		settings, err := aiderSettings(readFile(filepath.Join(d.Root, aiderFile)).text)
		if err != nil || !aiderVerifies(settings) {
			return "", fmt.Errorf("%s does not set %s, so Aider skips git's hooks", aiderFile, aiderKey)
		}
		if value := os.Getenv("AIDER_GIT_COMMIT_VERIFY"); value != "" && !isTrue(value) {
			return "", errors.New("AIDER_GIT_COMMIT_VERIFY makes Aider skip git's hooks")
		}
	}
	return strings.Join(seen, ", and "), nil
}

func (d *doctor) proveToolHooks(ctx context.Context, agent, name string) (string, error) {
	path := surfaceOf(agent).settings
	f := readFile(filepath.Join(d.Root, path))
	settings, err := parseDocument(f.text)
	if err = errors.Join(f.err, err); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if off := d.hooksSwitchedOff(agent); off != "" {
		return "", errors.New(off)
	}
	var entries []hookGroup
	for _, h := range hooksOf(name, agent) {
		found := d.findHandlers(settings, h)
		if len(found) == 0 {
			return "", fmt.Errorf("%s has no entry for winnow %s", path, h.verb)
		}
		entries = append(entries, found[0])
	}
	c := failingCases()[name]
	switch entry := entries[0]; {
	case !matchesTool(entry.Matcher, c.tool):
		return "", fmt.Errorf("the matcher %q in %s misses %s", entry.Matcher, path, c.tool)
	case entry.Hooks[0].Async:
		return "", fmt.Errorf("the entry in %s is async, so it cannot block", path)
	case Trusted(ctx, d.repo):
	case name == commitGate:
		return "", errNotInstalled
	case entry.Hooks[0].Command != d.commandOf(hooksOf(name, agent)[0]):
		return "", fmt.Errorf("the entry in %s is not run, as install would write another; if it is yours, pass --command", path)
	}
	return c.proves, c.feed(ctx, d.Root, entries[0].Hooks[0].Command)
}

func matchesTool(matcher, tool string) bool {
	matched, _ := regexp.MatchString("^(?:"+matcher+")$", tool)
	return matched || matcher == "" || matcher == "*"
}

// hooksSwitchedOff looks in the agent's settings, the most specific first.
func (d *doctor) hooksSwitchedOff(agent string) string {
	home, _ := os.UserHomeDir()
	if agent == codex {
		for _, dir := range []string{d.Root, home} {
			settings, _ := parseTOML(contents(dir, ".codex/config.toml"))
			features, _ := settings["features"].(map[string]any)
			for _, key := range []string{"hooks", "codex_hooks"} {
				if on, set := features[key].(bool); set {
					return unless(on, "features."+key+" is false in "+filepath.Join(dir, ".codex/config.toml"))
				}
			}
		}
		return ""
	}
	for _, path := range []string{filepath.Join(d.Root, ".claude/settings.local.json"), filepath.Join(d.Root, ".claude/settings.json"), filepath.Join(home, ".claude/settings.json")} {
		var settings struct{ DisableAllHooks *bool }
		if doc, err := parseDocument(readFile(path).text); err == nil && decode(doc.value, &settings) && settings.DisableAllHooks != nil {
			return unless(!*settings.DisableAllHooks, "disableAllHooks is set in "+path)
		}
	}
	return ""
}

func unless(fine bool, complaint string) string {
	if fine {
		return ""
	}
	return complaint
}

func (d *doctor) surroundings() {
	if strings.Contains(contents(d.Root, surfaceOf(claude).settings), "klasp-gate") {
		d.say(Info, "klasp", "its hook is installed too, so checks run twice; klasp uninstall removes it")
	}
	log, err := agents.Degradations()
	if err != nil {
		d.say(Warn, "state", "%v", err)
		return
	}
	log = slices.DeleteFunc(log, func(entry agents.Degradation) bool {
		return time.Since(entry.Time) > recentDays*24*time.Hour || entry.Cwd != "" && !strings.HasPrefix(entry.Cwd+"/", d.Root+"/")
	})
	if path, _ := agents.DegradedLog(); len(log) > 0 {
		d.say(Warn, "degraded", "%s went unchecked in the last %d days (see %s); the last: %s", render.Count(len(log), "call"), recentDays, path, log[len(log)-1].Reason)
	}
}
