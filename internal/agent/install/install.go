// Package install writes the gates and the MCP server into agents' settings, takes them out again, and proves that they work.
package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/agent/hooks"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// The agents, by their names in gate.agents.
const (
	claude   = "claude_code"
	codex    = "codex"
	aider    = "aider"
	cursor   = "cursor"
	plainGit = "git"
)

// Agents lists what can be installed for.
func Agents() []string { return []string{claude, codex, aider, cursor, plainGit} }

// A surface is where one agent takes its gates.
type surface struct {
	sign     string // a path that shows the agent to be in use
	settings string // the JSON file of its tool hooks
	guide    string // its skill or rule file
	gitHooks bool
	note     string
}

func surfaceOf(agent string) surface {
	return map[string]surface{
		claude: {sign: ".claude", settings: ".claude/settings.json", guide: ".claude/skills/winnow/SKILL.md"},
		codex: {
			sign: ".codex", settings: ".codex/hooks.json", gitHooks: true,
			note: "Codex runs a hook only once you trust the project and the hook (/hooks), and asks again after a change. Until then only git's hooks block it.",
		},
		aider:    {sign: aiderFile, gitHooks: true},
		cursor:   {sign: ".cursor", guide: ".cursor/rules/winnow.mdc", gitHooks: true},
		plainGit: {gitHooks: true},
	}[agent]
}

// The gates, by their names in --gates.
const (
	commitGate     = "commit"
	erosionGate    = "erosion"
	structuralGate = "structural"
	safeEditGate   = "safe-edit"
)

// editTools also matches Codex's apply_patch, which goes by Write and Edit.
const editTools = "Write|Edit|MultiEdit"

// Gates lists what can be installed.
func Gates() []string { return []string{commitGate, erosionGate, structuralGate, safeEditGate} }

// A hook is one entry in an agent's settings.
type hook struct {
	event, matcher string
	verb           string // the subcommand, by which the entry is recognised
	flags          string
	timeout        int // seconds
}

func hooksOf(gateName, agent string) []hook {
	return map[string][]hook{
		// An agent runs the call when a hook times out, so the gate's own deadline comes first.
		commitGate:  {{agents.PreToolUse, "Bash", "gate", " --agent " + agent + " --deadline 59m", 3600}},
		erosionGate: {{agents.PreToolUse, editTools, "hook erosion", "", 15}},
		safeEditGate: {
			{agents.PreToolUse, editTools, "hook safe-edit", "", 15},
			{agents.PostToolUse, "Bash|" + hooks.ServerMatcher, "hook safe-edit", "", 15},
		},
		structuralGate: {
			{agents.PreToolUse, "Grep|Glob|Bash", "hook gate-check", "", 15},
			{agents.PostToolUse, hooks.ServerMatcher, "hook gate-mark", "", 15},
		},
	}[gateName]
}

// Options say where and what to install.
type Options struct {
	Root    string // any folder in the repository
	Agents  []string
	Gates   []string
	Command string // the shell words that start winnow
	DryRun  bool
	Force   bool
}

// A project is a repository with the options settled.
type project struct {
	Options
	repo *git.Repo
}

func open(ctx context.Context, o Options) (*project, error) {
	repo, err := git.Open(ctx, o.Root)
	if err != nil {
		return nil, err
	}
	if repo.Bare {
		return nil, fmt.Errorf("%s has no work tree", repo.Root)
	}
	o.Root = repo.Root
	o.Command, err = ownCommand(o.Command)
	return &project{o, repo}, err
}

func ownCommand(given string) (string, error) {
	if given != "" {
		if info, err := os.Stat(given); err == nil && info.Mode().IsRegular() && strings.Contains(given, "/") {
			path, err := filepath.Abs(given)
			return shell.Quote(path), err
		}
		if calls, err := shell.Calls(given); err != nil || len(calls) != 1 || strings.Contains(given, "\n") {
			return "", fmt.Errorf("--command %q is not one shell command", given)
		}
		return given, nil
	}
	if _, err := exec.LookPath("winnow"); err == nil {
		return "winnow", nil
	}
	path, err := os.Executable()
	return shell.Quote(path), err
}

// Install adds gates, and leaves those that are there.
func Install(ctx context.Context, o Options) (Result, error) {
	p, err := open(ctx, o)
	if err != nil {
		return Result{}, err
	}
	config, err := gate.Load(p.Root)
	if err != nil {
		return Result{}, err
	}
	all := config.Agents()
	if len(all) == 0 {
		all = Agents()
	}
	if len(p.Agents) == 0 {
		p.Agents = wantedAgents(p.Root, config)
	}
	if len(p.Gates) == 0 {
		p.Gates = []string{commitGate}
	}
	if err := p.choose(all); err != nil {
		return Result{}, err
	}
	plan := newPlan(p.Options)
	for _, agent := range p.Agents {
		for _, part := range p.parts(ctx, agent, p.Gates, true) {
			plan.add(part)
		}
		if s := surfaceOf(agent); s.settings == "" && agent != plainGit && slices.ContainsFunc(p.Gates, isEditGate) {
			plan.note(agent + " takes only the commit gate")
		} else if s.note != "" {
			plan.note(s.note)
		}
	}
	if config == nil && slices.Contains(p.Gates, commitGate) {
		plan.note("no checks are declared at the repository's root; winnow init writes some")
	}
	result := plan.apply(ctx)
	if slices.Contains(p.Gates, commitGate) {
		p.trust(&result)
	}
	return result, nil
}

// Uninstall takes gates out. A file that has not changed otherwise is restored byte for byte.
func Uninstall(ctx context.Context, o Options) (Result, error) {
	p, err := open(ctx, o)
	if err == nil {
		err = p.choose(Agents())
	}
	if err != nil {
		return Result{}, err
	}
	plan := newPlan(p.Options)
	for _, agent := range p.Agents {
		for _, part := range p.parts(ctx, agent, p.Gates, len(p.Gates) == len(Gates())) {
			plan.remove(part)
		}
	}
	result := plan.apply(ctx)
	if slices.Contains(p.Gates, commitGate) {
		p.distrust(ctx, &result)
	}
	return result, nil
}

func isEditGate(name string) bool { return name != commitGate }

func (p *project) choose(allAgents []string) (err error) {
	if p.Agents, err = pick("agent", p.Agents, allAgents, Agents()); err == nil {
		p.Gates, err = pick("gate", p.Gates, Gates(), Gates())
	}
	return err
}

// pick puts names in the order of known. No name, or "all", stands for all.
func pick(what string, names, all, known []string) ([]string, error) {
	if len(names) == 0 || slices.Contains(names, "all") {
		names = all
	}
	chosen := map[string]bool{}
	for _, name := range names {
		name = cmp.Or(map[string]string{"claude": claude, "claude-code": claude}[name], name)
		if chosen[name] = true; !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no %s %q; choose from %s", what, name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !chosen[name] }), nil
}

// wantedAgents are those that the settings declare, or else those whose files are here, or else Claude Code.
func wantedAgents(root string, config *gate.Config) []string {
	if declared := config.Agents(); len(declared) > 0 {
		return declared
	}
	found := slices.DeleteFunc(Agents(), func(agent string) bool {
		return agent == plainGit || !exists(root, surfaceOf(agent).sign) || madeByInit(root, agent)
	})
	if len(found) == 0 {
		found = []string{claude}
	}
	return append(found, plainGit)
}

func exists(root string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return err == nil
	})
}

func (p *project) parts(ctx context.Context, agent string, gates []string, withGuide bool) (parts []part) {
	s := surfaceOf(agent)
	for _, name := range gates {
		for _, h := range hooksOf(name, agent) {
			if s.settings != "" {
				parts = append(parts, p.toolHookPart(s.settings, h))
			}
		}
	}
	if slices.Contains(gates, commitGate) && s.gitHooks {
		parts = append(parts, p.gitHookParts(ctx, agent)...)
	}
	if slices.Contains(gates, commitGate) && agent == aider {
		parts = append(parts, aiderPart())
	}
	if withGuide && s.guide != "" {
		parts = append(parts, guidePart(agent, p.Force))
	}
	return parts
}
