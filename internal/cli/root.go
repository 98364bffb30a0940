// Package cli is winnow's command line: each command fills a request and calls a function.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/internal/sys/version"
)

// Exit codes.
const (
	exitNo           = 1 // the question was understood, and the answer is no
	exitUsage        = 2 // bad usage or input, or the run could not go on
	exitFindings     = 3 // lint found something that --fail-on names
	exitStdoutClosed = 120
	exitSignal       = 128 // plus the signal's number
)

// negative is an answer of no. A nil cause means that the output has already said why.
type negative struct{ cause error }

func (n negative) Error() string { return fmt.Sprint(n.cause) }

func no(format string, args ...any) error { return negative{fmt.Errorf(format, args...)} }

// exitWith ends a command that has printed its answer with a code of its protocol.
type exitWith int

func (e exitWith) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// interruption is the signal that stopped a command.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "stopped by a signal (" + i.signal.String() + ")" }

// Main runs the command line and returns the exit code.
func Main() int { return execute(newRoot()) }

func execute(root *cobra.Command) int {
	// Asking for SIGPIPE turns it into a write error; ignoring it would pass on to the tests.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := root.Execute()
	code, silent := exitCode(err)
	if !silent {
		fmt.Fprint(os.Stderr, root.Name()+": "+render.Block(err.Error(), ""))
	}
	return code
}

func exitCode(err error) (code int, silent bool) {
	if answer, ok := errors.AsType[negative](err); ok {
		return exitNo, answer.cause == nil
	}
	if code, ok := errors.AsType[exitWith](err); ok {
		return int(code), true
	}
	if stop, ok := errors.AsType[interruption](err); ok {
		return exitSignal + int(stop.signal), false
	}
	switch {
	case err == nil:
		return 0, true
	case errors.Is(err, syscall.EPIPE):
		return exitStdoutClosed, true
	case errors.Is(err, candidates.ErrNoCandidates), errors.Is(err, candidates.ErrRepeatedID):
		return exitNo, false
	}
	return exitUsage, false
}

// interruptible lets work end its processes and keep its results on the first signal. A second one kills at once.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	for _, stop := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if stop != syscall.SIGHUP || !signal.Ignored(stop) { // nohup's wish stands
			signal.Notify(signals, stop)
		}
	}
	defer signal.Stop(signals)
	go func() {
		select {
		case received := <-signals:
			signal.Stop(signals)
			cancel(interruption{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "winnow",
		Short:         "Find the patch that works among many candidates",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	// agentless-mcp's scripts may pass these before any command.
	inertFlag(root.PersistentFlags(), "no-auto-warm")
	root.PersistentFlags().String("token-counter", "chars4", "only chars4 is available")
	root.PersistentFlags().Lookup("token-counter").Hidden = true
	root.AddCommand(newBatchJob())
	addCommands(root,
		[]*cobra.Command{
			newPick(), newValidate(), newVote(), newReport(), newDemo(), newBatch(), newReward(), newRegrade(), newScore(),
			newMerge(), newPatch(), newGC(), newVersion(),
		},
		topic{"gates", "Lint changes, and gate commits and agents' edits",
			slices.Concat(lintCommands(), gateCommands(), hookCommands())},
		topic{"code", "Read code, here or over MCP",
			slices.Concat(readCommands(), outlineCommands(), structureCommands(), indexCommands(), serveCommands())},
		topic{"impact", "See what a change reaches", impactCommands()},
	)
	return refuseRepeats(root)
}

func newVersion() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return answer(cmd, asJSON, map[string]string{"version": version.String()}, "winnow "+version.String()+"\n")
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON instead of text")
}

// answer prints a result on stdout, as JSON or as text.
func answer(cmd *cobra.Command, asJSON bool, value any, text string) error {
	if !asJSON {
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return textio.WriteJSON(cmd.OutOrStdout(), value)
}

// remark prints a line of diagnostics.
func remark(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(render.Line(fmt.Sprintf(format, args...)))
}

// openInput opens a file, or stdin for "-".
func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

func choices[T ~string](values []T) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return strings.Join(names, ", ")
}

func require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
}

// waive undoes require. It is in time when called from PreRun.
func waive(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		delete(cmd.Flags().Lookup(flag).Annotations, cobra.BashCompOneRequiredFlag)
	}
}
