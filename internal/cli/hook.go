package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/agent/hooks"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// A judge answers a payload, or the error in reading it.
type judge func(ctx context.Context, p agents.Payload, readErr error) (agents.Answer, error)

func hookCommands() []*cobra.Command {
	safeEdit := func(ctx context.Context, p agents.Payload, readErr error) (agents.Answer, error) {
		if readErr != nil {
			return agents.Answer{}, readErr
		}
		deferCollection()
		return hooks.SafeEdit(ctx, p)
	}
	erosion := func(ctx context.Context, p agents.Payload, readErr error) (agents.Answer, error) {
		deferCollection()
		return hooks.Erosion(ctx, p, readErr), nil
	}
	hook := &cobra.Command{
		Use:   "hook",
		Short: "Judge a coding agent's tool call, from its hook JSON on stdin",
		RunE: func(cmd *cobra.Command, args []string) error {
			return notBlocking(cmd, fmt.Errorf("name a hook: erosion, gate-check, gate-mark or safe-edit, not %q", strings.Join(args, " ")))
		},
	}
	hook.SetFlagErrorFunc(notBlocking)
	hook.AddCommand(
		newHook("erosion", "Advise on or block an edit that adds complexity, silent defaults or copies", erosion),
		newHook("gate-check", "Block broad text searches until the code's structure has been looked at", plainJudge(hooks.Check)),
		newHook("gate-mark", "Unlock broad text searches after a structural tool call", plainJudge(hooks.Mark)),
		newHook("safe-edit", "Deny an edit to a symbol on which much depends, until its blast radius is read", safeEdit),
	)
	alias := hidden(newHook("gate-hook", "The same as hook safe-edit, under Ctxo's name", safeEdit))
	return []*cobra.Command{hook, alias, newGateReport()}
}

// notBlocking keeps a mistake in a hook's command line from exiting 2, which would block the agent's every call.
func notBlocking(cmd *cobra.Command, err error) error {
	return no("%w (see %s --help)", err, cmd.CommandPath())
}

func plainJudge(gate func(agents.Payload) (agents.Answer, error)) judge {
	return func(_ context.Context, p agents.Payload, readErr error) (agents.Answer, error) {
		if readErr != nil {
			return agents.Answer{}, readErr
		}
		return gate(p)
	}
}

func newHook(name, short string, decide judge) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 || isTerminal(cmd.InOrStdin()) {
			return notBlocking(cmd, errors.New("a hook takes no arguments, and reads an agent's hook JSON on stdin"))
		}
		payload, readErr := agents.Read(cmd.InOrStdin())
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT)
		defer stop()
		hook := strings.TrimPrefix(cmd.CommandPath(), "winnow ")
		reply := agents.Guard(hook, payload, func() (agents.Answer, error) { return decide(ctx, payload, readErr) })
		if code := reply.Write(cmd.OutOrStdout(), cmd.ErrOrStderr()); code != 0 {
			return exitWith(code)
		}
		return nil
	}}
	cmd.SetFlagErrorFunc(notBlocking)
	return cmd
}

func isTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func previewSafeEdit(cmd *cobra.Command, asJSON bool) error {
	deferCollection()
	preview, err := hooks.PreviewOf(cmd.Context(), enclosingRoot())
	if err != nil {
		return err
	}
	for _, warning := range preview.Warnings {
		remark(cmd, "config: %s", warning)
	}
	return answer(cmd, asJSON, preview, preview.Text())
}

func newGateReport() *cobra.Command {
	var sample, labels string
	var seed int64
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "gate-report LOG",
		Short: "Show what agents did with the erosion gate's findings",
		Long:  "Join the log that WINNOW_EROSION_LOG names with the sessions' transcripts, and say\nfor each check whether it has earned the mode block.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trial, err := readTrial(cmd, args[0], labels)
			if err != nil {
				return negative{err}
			}
			if sample != "" {
				if err := writeSample(cmd, trial, sample, seed); err != nil {
					return err
				}
			}
			report := trial.Report()
			return answer(cmd, asJSON, report, report.Text())
		},
	}
	cmd.Flags().StringVar(&sample, "sample-out", "", "write up to 30 applied findings of each check to this new CSV `FILE`")
	cmd.Flags().StringVar(&labels, "labels", "", "score this sample `FILE`, whose label column says correct or wrong")
	cmd.Flags().Int64Var(&seed, "seed", 0, "the sample's seed")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func readTrial(cmd *cobra.Command, log, labels string) (*hooks.Trial, error) {
	in, err := openInput(cmd, log)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	trial, err := hooks.ReadTrial(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log, err)
	} else if labels == "" {
		return trial, nil
	}
	data, err := os.ReadFile(labels)
	if err != nil {
		return nil, err
	}
	if err := trial.ReadLabels(data); err != nil {
		return nil, fmt.Errorf("%s: %w", labels, err)
	}
	return trial, nil
}

func writeSample(cmd *cobra.Command, trial *hooks.Trial, path string, seed int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and may hold labels; name a new file", path)
	} else if err != nil {
		return err
	}
	count, err := trial.WriteSample(file, seed)
	if err = cmp.Or(err, file.Close()); err == nil {
		remark(cmd, "wrote %s to label to %s", render.Count(count, "finding"), path)
	}
	return err
}
