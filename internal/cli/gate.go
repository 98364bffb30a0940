package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/agent/install"
	"github.com/patchwinnow/winnow/internal/output/outputs"
)

// agentDeadline is short of the 600 s after which agents, by default, give up on a hook and run the call.
const agentDeadline = 570 * time.Second

func gateCommands() []*cobra.Command {
	return []*cobra.Command{newGate(), newPlugins(), newInit(), newInstall(), newUninstall(), newDoctor()}
}

type gateOptions struct {
	agent, trigger, gitHook string
	format, output          string
	asJSON, preview         bool
	deadline                time.Duration
}

func newGate() *cobra.Command {
	var o gateOptions
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Run the repository's checks before a commit or a push",
		Long: `Run the checks of winnow.toml or klasp.toml, and exit 2 if they block.

Without --trigger or --git-hook, it reads an agent's hook JSON on stdin and does
nothing unless the shell line in it commits or pushes.`,
		Example: "  winnow gate --trigger commit\n  winnow gate --trigger push --format sarif --output gate.sarif",
		Args: func(cmd *cobra.Command, args []string) error {
			if o.trigger != "" || o.gitHook != "" {
				return nil // a hook script may pass on git's arguments
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.asJSON {
				o.format = string(gate.JSON)
			}
			if err := gate.Format(o.format).Validate(); err != nil {
				return err
			}
			switch {
			case o.preview:
				return previewSafeEdit(cmd, o.format == string(gate.JSON))
			case o.gitHook != "":
				return o.forGit(cmd)
			case o.trigger != "":
				return o.byHand(cmd)
			}
			return o.forAgent(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.trigger, "trigger", "", "run the checks of a `commit or push` now, reading nothing")
	flags.StringVar(&o.gitHook, "git-hook", "", "act as git's `pre-commit or pre-push` hook")
	flags.StringVar(&o.agent, "agent", "", "the agent's `name`, for [[trigger]] tables that list agents")
	flags.StringVar(&o.format, "format", string(gate.Terminal), "terminal, json, junit or sarif")
	flags.StringVarP(&o.output, "output", "o", "", "write the report to this `file`")
	flags.DurationVar(&o.deadline, "deadline", 0, "fail the checks that are unfinished after this long (default: 570s for an agent, else none)")
	flags.BoolVar(&o.preview, "preview", false, "list the symbols that the safe-edit hook guards, and run no check")
	jsonFlag(cmd, &o.asJSON)
	cmd.MarkFlagsMutuallyExclusive("trigger", "git-hook", "preview")
	cmd.MarkFlagsMutuallyExclusive("output", "preview")
	return cmd
}

func (o gateOptions) forAgent(cmd *cobra.Command) error {
	if isTerminal(cmd.InOrStdin()) {
		return errors.New("gate reads an agent's hook JSON on stdin; to run the checks now, pass --trigger commit or --trigger push")
	}
	if o.deadline == 0 {
		o.deadline = agentDeadline
	}
	payload, err := agents.Read(cmd.InOrStdin())
	stdout := cmd.OutOrStdout()
	reply := agents.Guard("gate", payload, func() (agents.Answer, error) {
		var events []gate.Event
		if err == nil {
			events, err = gate.FromPayload(cmd.Context(), payload, o.agent)
		}
		if err == nil && len(events) == 0 {
			return agents.Answer{}, nil
		}
		report, _ := o.run(cmd, gate.Trust{Allows: install.Trusted, Project: gate.AgentProject()}.Limit(events), err)
		if o.output != "" || o.format != string(gate.Terminal) {
			o.writeOrDegrade(cmd, &report)
			if o.output == "" {
				stdout = io.Discard // the report has taken it
			}
		}
		return report.Answer(payload), nil
	})
	if !reply.Stops() && reply.Text() != "" {
		cmd.PrintErrln(reply.Text())
	}
	if code := reply.Write(stdout, cmd.ErrOrStderr()); code != 0 {
		return exitWith(code)
	}
	return nil
}

func (o gateOptions) forGit(cmd *cobra.Command) error {
	events, err := gate.FromGitHook(o.gitHook, cmd.InOrStdin())
	report, stopped := o.run(cmd, gate.Trust{Allows: install.TrustedByGit}.Limit(events), err)
	if stopped != nil {
		return stopped
	}
	if len(report.Checks)+len(report.Degraded) > 0 {
		cmd.SetOut(cmd.ErrOrStderr()) // a pre-push hook's stdout would mix with that of git push --porcelain
		o.writeOrDegrade(cmd, &report)
	}
	if dir, _ := os.Getwd(); report.Answer(agents.Payload{Tool: o.gitHook, Cwd: dir}).Stops() {
		return exitWith(agents.ExitBlock)
	}
	return nil
}

// byHand has no agent to keep going, so what could not be judged is no success.
func (o gateOptions) byHand(cmd *cobra.Command) error {
	events, err := gate.Direct(gate.Trigger(o.trigger))
	if err != nil {
		return err
	}
	report, err := o.run(cmd, events, nil)
	if err == nil {
		err = o.write(cmd, report)
	}
	switch {
	case err != nil:
		return err
	case report.Outcome == gate.Fail:
		return exitWith(agents.ExitBlock)
	case len(report.Degraded) > 0:
		return negative{}
	}
	return nil
}

// run reports on the events, or on the error in finding them. Its own error is a signal.
func (o gateOptions) run(cmd *cobra.Command, events []gate.Event, findErr error) (report gate.Report, err error) {
	if findErr != nil {
		report.Degrade(findErr)
		return report, nil
	}
	err = interruptible(cmd.Context(), func(ctx context.Context) error {
		limited := ctx
		if o.deadline > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeout(ctx, o.deadline)
			defer cancel()
		}
		report = gate.Run(limited, events)
		return ctx.Err()
	})
	return report, err
}

func (o gateOptions) write(cmd *cobra.Command, report gate.Report) error {
	write := func(w io.Writer) error { return report.Write(w, gate.Format(o.format)) }
	if o.output == "" {
		return write(cmd.OutOrStdout())
	}
	if o.trigger != "" || o.gitHook != "" {
		cmd.PrintErr(report.Text())
	}
	return outputs.GateReport.Write(o.output, write)
}

// writeOrDegrade keeps a report that cannot be written from changing what is blocked.
func (o gateOptions) writeOrDegrade(cmd *cobra.Command, report *gate.Report) {
	if err := o.write(cmd, *report); err != nil {
		report.Degrade(fmt.Errorf("the report was not written: %w", err))
		remark(cmd, "winnow gate: %v", err)
	}
}
