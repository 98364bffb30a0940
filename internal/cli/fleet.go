package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/fleet/settings"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/internal/sys/version"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

// Fleet is winnow-fleet's command line. It is handed its operations, so that winnow does not link them.
type Fleet struct {
	Work   func(context.Context, settings.Worker) error
	Submit func(context.Context, settings.Submission) (*verdict.Summary, error)
}

// Programs are the commands of every binary, for describing them. They are not for running.
func Programs() []*cobra.Command { return []*cobra.Command{newRoot(), Fleet{}.newRoot()} }

// Main runs the command line and returns the exit code.
func (f Fleet) Main() int { return execute(f.newRoot()) }

func (f Fleet) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "winnow-fleet", Short: "Run winnow's batches on many machines, through Temporal",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(f.newWorker(), f.newSubmit(), newBatchJob(), newVersion())
	return refuseRepeats(root)
}

func (f Fleet) newWorker() *cobra.Command {
	var request settings.Worker
	cmd := &cobra.Command{
		Use:   "worker --store STORE --repos DIR",
		Short: "Run instances from the queue until stopped",
		Long: "Run instances from the queue until stopped, and then leave the unfinished ones to other workers.\n" +
			"A worker runs whatever commands the queue and the store tell it to.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if request.Worker, err = jobWords(request.Launcher); err != nil {
				return err
			}
			request.Progress = newProgress(cmd.ErrOrStderr()).show
			return interruptible(cmd.Context(), func(ctx context.Context) error { return f.Work(ctx, request) })
		},
	}
	hostFlags(cmd, &request.Repos, &request.Launcher, &request.ImageDisk)
	cmd.Flags().StringVar(&request.Engine, "engine", "", "this machine's engine, docker or podman (default: the one that submit names)")
	cmd.Flags().Var(&positive{&request.Jobs}, "jobs", "commands to run at once (default: the number of cores)")
	cmd.Flags().Var(&positive{&request.AtOnce}, "at-once", "instances to take at once (default: --jobs)")
	fleetFlags(cmd, &request.Fleet)
	return cmd
}

func (f Fleet) newSubmit() *cobra.Command {
	request := settings.Submission{LostAfter: time.Minute}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "submit --store STORE --instances FILE --predictions FILE... --out DIR",
		Short: "Have the workers run a batch, and collect its results",
		Long: "Do what winnow batch does, with workers running the instances. Ctrl-C cancels them.\n" +
			"If this process is lost they go on, and the same command joins them again. Exits 1 if an instance failed.",
		RunE: func(cmd *cobra.Command, more []string) error {
			if cmd.Flags().Changed("jobs") {
				return errors.New("--jobs is each worker's own setting")
			}
			addArguments(&request.BatchRequest, more)
			err := summarise(cmd, asJSON, func(ctx context.Context, progress func(pipeline.Progress)) (*verdict.Summary, error) {
				request.Progress = progress
				return f.Submit(ctx, request)
			})
			if errors.Is(err, settings.ErrDetached) {
				remark(cmd, "%v; the same command without --detach collects its results", err)
				return nil
			}
			return err
		},
	}
	batchFlags(cmd, &request.BatchRequest)
	flags := cmd.Flags()
	flags.Lookup("jobs").Hidden = true
	flags.IntVar(&request.Attempts, "attempts", 5, "how often to start an instance whose machines fail")
	flags.Var((*secondsValue)(&request.LostAfter), "lost-after", "how long a worker may be silent before its instances go to others")
	flags.BoolVar(&request.Detach, "detach", false, "exit once the batch has started")
	fleetFlags(cmd, &request.Fleet)
	jsonFlag(cmd, &asJSON)
	return cmd
}

// fleetFlags reads the environment late, so that no help text shows its values. No flag takes the API key, which ps would show.
func fleetFlags(cmd *cobra.Command, fleet *settings.Fleet) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&fleet.Store, "store", "", "a folder that all machines share, or s3://BUCKET")
	flags.StringVar(&fleet.Address, "address", "", "Temporal's `HOST:PORT` (default: $TEMPORAL_ADDRESS, or localhost:7233)")
	flags.StringVar(&fleet.Namespace, "namespace", "", "Temporal's namespace (default: $TEMPORAL_NAMESPACE, or default)")
	flags.StringVar(&fleet.Queue, "queue", "winnow", "the task queue")
	flags.BoolVar(&fleet.TLS, "tls", false, "connect with TLS; each flag below, and an API key, implies it")
	flags.StringVar(&fleet.CAFile, "tls-ca", "", "a PEM `FILE` of the authorities to trust, in place of the system's")
	flags.StringVar(&fleet.CertFile, "tls-cert", "", "the client's certificate, a PEM `FILE`")
	flags.StringVar(&fleet.KeyFile, "tls-key", "", "the client's private key, a PEM `FILE`")
	flags.StringVar(&fleet.ServerName, "tls-server-name", "", "the `NAME` in the server's certificate (default: the address's host)")
	keyFile := flags.String("api-key-file", "", "a `FILE` that holds Temporal's API key (default: the key is $TEMPORAL_API_KEY)")
	require(cmd, "store")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		fleet.Address = cmp.Or(fleet.Address, os.Getenv("TEMPORAL_ADDRESS"), "localhost:7233")
		fleet.Namespace = cmp.Or(fleet.Namespace, os.Getenv("TEMPORAL_NAMESPACE"), "default")
		fleet.APIKey, err = readAPIKey(*keyFile)
		return err
	}
}

func readAPIKey(path string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv("TEMPORAL_API_KEY")), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("--api-key-file: %w", err)
	}
	words := strings.Fields(string(textio.Decode(data)))
	if len(words) != 1 {
		return "", fmt.Errorf("--api-key-file: %s must hold the key and nothing else", path)
	}
	return words[0], nil
}
