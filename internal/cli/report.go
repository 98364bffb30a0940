package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/output/outputs"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/output/report"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

type reportFlags struct {
	verdicts, batch, format, output string
	strategy                        verdict.Strategy
	required                        verdict.Tier
	asJSON                          bool
}

func newReport() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report (--verdicts FILE | --run DIR | PATH)",
		Short: "Write an offline HTML page, or Markdown, for a run or a batch",
		Long: "Describe a verdict file or a batch's folder: the answer, disputed tests, ranked diffs with their reach,\n" +
			"tests by candidate, failure output and timings. A batch keeps its own strategy, unless another is named.\n" +
			"Exits 0 once the report is written, whatever it says.",
		Example: "  winnow report verdicts.jsonl -o report.html\n" +
			`  winnow report --run out --format markdown >> "$GITHUB_STEP_SUMMARY"`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.verdicts, "verdicts", "", "the `FILE` that validate wrote, or - for stdin")
	cmd.Flags().StringVar(&f.batch, "run", "", "the `DIR` that batch wrote")
	cmd.Flags().StringVar(&f.format, "format", "", "html or markdown (default: by the extension of --output, else html)")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the report to `FILE` (default: stdout)")
	strategyFlag(cmd, &f.strategy)
	requireFlag(cmd, &f.required, "")
	jsonFlag(cmd, &f.asJSON)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.chooseInput(args), checkTier(f.required)); err != nil {
		return err
	} else if f.batch != "" && f.required != "" {
		return errors.New("--require is for a verdict file, not a batch")
	}
	write, err := f.writer()
	if err != nil {
		return err
	}
	describe := f.describeRun
	if f.batch != "" {
		describe = f.describeBatch
	}
	r, err := describe(cmd)
	if err != nil {
		return err
	}
	if f.output == "" || f.output == "-" {
		return write(r, cmd.OutOrStdout())
	}
	return outputs.Report.Write(f.output, func(w io.Writer) error { return write(r, w) })
}

func (f *reportFlags) chooseInput(args []string) error {
	given := slices.DeleteFunc(append([]string{f.verdicts, f.batch}, args...), func(path string) bool { return path == "" })
	if len(given) != 1 {
		return errors.New("name one verdict file or one batch's folder (see winnow report --help)")
	}
	if f.verdicts != "" || f.batch != "" {
		return nil
	}
	if info, err := os.Stat(given[0]); err == nil && info.IsDir() {
		f.batch = given[0]
	} else {
		f.verdicts = given[0]
	}
	return nil
}

func (f *reportFlags) writer() (func(*report.Report, io.Writer) error, error) {
	extension := strings.ToLower(filepath.Ext(f.output))
	switch inferred := f.format == ""; {
	case f.asJSON, inferred && extension == ".json":
		return func(r *report.Report, w io.Writer) error { return textio.WriteJSON(w, r) }, nil
	case f.format == "markdown", inferred && (extension == ".md" || extension == ".markdown"):
		return (*report.Report).WriteMarkdown, nil
	case f.format == "html", inferred:
		return (*report.Report).WriteHTML, nil
	}
	return nil, fmt.Errorf("--format must be html or markdown, not %q", f.format)
}

func (f *reportFlags) describeRun(cmd *cobra.Command) (*report.Report, error) {
	file, err := readVerdicts(cmd, f.verdicts)
	if err != nil {
		return nil, err
	}
	return report.OfRun(file, f.strategy, f.required)
}

func (f *reportFlags) describeBatch(cmd *cobra.Command) (*report.Report, error) {
	summary, err := verdict.ReadSummary(f.batch)
	if err != nil {
		return nil, err
	}
	r, err := report.OfBatch(f.batch, summary, cmp.Or(f.strategy, summary.Strategy))
	if err != nil {
		return nil, err
	}
	if failed := r.Batch.Failed(); len(failed) > 0 {
		remark(cmd, "warning: the report lists %s, such as %s: %s", render.Count(len(failed), "failed instance"), failed[0].ID, failed[0].Error)
	}
	return r, nil
}
