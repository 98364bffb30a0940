package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/mcp"
	"github.com/patchwinnow/winnow/navigate"
	"github.com/patchwinnow/winnow/verdict"
)

func serveCommands() []*cobra.Command { return []*cobra.Command{newServe(), newCheckPatch()} }

func newCheckPatch() *cobra.Command {
	var request navigate.CheckPatchRequest
	var q *query
	var python string
	q = newQuery("check-patch FILE|-", "Say whether a patch applies, what lint finds in it and what it reaches", cobra.ExactArgs(1),
		func(ctx context.Context, repo *navigate.Repo, args []string) (*navigate.PatchCheck, error) {
			patch, err := readUpTo(q.Command, args[0], candidates.MaxBytes)
			if err = cmp.Or(refuseEmpty(q.Command, "base"), err); err != nil {
				return nil, err
			}
			compiler, err := compilers.NewPool(python)
			if err != nil {
				return nil, err
			} else if compiler != nil {
				defer compiler.Close()
				request.Python, request.PythonIsCertain = compiler, python != ""
			}
			request.Patch = string(patch)
			check, err := repo.CheckPatch(ctx, request)
			return check, unless(err, func() bool {
				return !check.Applies || slices.ContainsFunc(check.Findings, func(f verdict.Finding) bool { return f.Severity == verdict.SeverityError })
			})
		})
	q.Flags().StringVar(&request.Base, "base", "", "the revision `REV` that the patch applies to (default: the files on disk)")
	q.Flags().StringVar(&python, "python", "", "the interpreter that checks Python syntax (default: python3)")
	q.count(&request.Limit, "limit", "files, dependents and tests to show (default 20)")
	return q.Command
}

type serveFlags struct {
	mcp.Config
	transport, host, surface   string
	port                       uint16
	noAutoRestart, clientRoots bool
	project                    bool
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Answer agents' questions about code over MCP, read-only",
		Args:    cobra.NoArgs,
		Version: version.String(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(f.check(cmd), f.addProject(), f.readEnvironment()); err != nil {
				return err
			}
			f.Log = cmd.ErrOrStderr()
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				if f.transport == "http" {
					return f.serveHTTP(ctx, cmd)
				}
				return mcp.ServeStdio(ctx, f.Config, cmd.InOrStdin(), cmd.OutOrStdout())
			})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Roots, "root", nil, "serve the repository in `DIR` (repeatable)")
	flags.BoolVar(&f.project, "project", false, "serve the git repository around $CLAUDE_PROJECT_DIR, or else around the working folder")
	flags.StringArrayVar(&f.RootsFiles, "roots-from", nil, "serve those listed in `FILE`, one a line, as it is at each call (repeatable)")
	flags.StringSliceVar(&f.Tools, "tools", []string{"default"}, "the `SETS` of tools to publish: any of default, ast and ctxo")
	flags.StringVar(&f.transport, "transport", "stdio", "stdio, or http for streamable HTTP at /mcp")
	flags.StringVar(&f.host, "host", "127.0.0.1", "the loopback `ADDRESS` for http")
	flags.Uint16Var(&f.port, "port", 8000, "the `PORT` for http; 0 takes a free one")
	flags.Var(&positive{&f.MaxConcurrency}, "max-concurrency", "calls to work on at once, up to 64 (default 8)")
	flags.Var((*secondsValue)(&f.CallLimit), "call-limit", "limit for one call's work (default 30)")
	flags.Var(graceValue{(*secondsValue)(&f.RecacheGrace)}, "recache-grace", "more time for a call, only for indexing (default 60)")
	flags.BoolVar(&f.NoAutoIndex, "no-auto-index", false, "do not index in the background")
	flags.BoolVar(&f.noAutoRestart, "no-auto-restart", false, "over http, do not restart when the binary is replaced")
	// agentless-mcp's registrations may pass these.
	flags.StringVar(&f.surface, "surface", "v2", "only v2")
	flags.BoolVar(&f.clientRoots, "allow-client-roots", false, "no effect: a client's roots are never read")
	flags.Lookup("surface").Hidden, flags.Lookup("allow-client-roots").Hidden = true, true
	return cmd
}

// graceValue is a secondsValue that may be 0.
type graceValue struct{ *secondsValue }

func (g graceValue) Set(text string) error {
	if seconds, err := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64); err == nil && seconds == 0 {
		*g.secondsValue = -1 // the zero value would mean the default
		return nil
	}
	return g.secondsValue.Set(text)
}

func (f *serveFlags) check(cmd *cobra.Command) error {
	switch {
	case f.transport != "stdio" && f.transport != "http":
		return fmt.Errorf("--transport takes stdio or http, not %q", f.transport)
	case f.transport == "stdio" && (cmd.Flags().Changed("host") || cmd.Flags().Changed("port")):
		return errors.New("--host and --port go only with --transport http")
	case f.transport == "http" && f.clientRoots:
		return errors.New("--allow-client-roots does not go with --transport http; only --root and --roots-from grant access")
	case f.surface != "v2":
		return fmt.Errorf("--surface takes only v2, not %q; --tools chooses the sets of tools", f.surface)
	}
	return nil
}

// addProject looks upwards, since a client that is started in a subfolder starts its servers there.
func (f *serveFlags) addProject() error {
	if !f.project {
		return nil
	}
	folder, err := paths.Folder(gate.AgentProject())
	if err != nil {
		return fmt.Errorf("--project: %w", err)
	}
	root := git.RootOf(folder)
	if root == "" {
		return fmt.Errorf("--project: %s is not inside a git repository; name a folder with --root", folder)
	}
	f.Roots = append(f.Roots, root)
	return nil
}

// setting reads a variable of ours, or else its twin in the tool that we stand in for.
func setting(ours, theirs string) string { return cmp.Or(os.Getenv(ours), os.Getenv(theirs)) }

func switchedOn(name string) bool {
	value := strings.ToLower(strings.TrimSpace(setting("WINNOW_"+name, "AGENTLESS_MCP_"+name)))
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, value)
}

func (f *serveFlags) readEnvironment() error {
	f.NoAutoIndex = f.NoAutoIndex || switchedOn("NO_AUTO_INDEX")
	f.noAutoRestart = f.noAutoRestart || switchedOn("NO_AUTO_RESTART")
	// ast-mcp and Ctxo are registered without a root.
	if len(f.Roots)+len(f.RootsFiles) == 0 && f.transport == "stdio" && len(f.Tools) > 0 && !slices.Contains(f.Tools, "default") {
		f.Roots = []string{cmp.Or(setting("WINNOW_ROOT", "AST_MCP_ROOT"), ".")}
	}
	if limit := setting("WINNOW_RESPONSE_LIMIT", "CTXO_RESPONSE_LIMIT"); limit != "" {
		if err := (&positive{&f.ResponseLimit}).Set(limit); err != nil {
			return fmt.Errorf("WINNOW_RESPONSE_LIMIT or CTXO_RESPONSE_LIMIT is %q: %w", limit, err)
		}
	}
	return nil
}
