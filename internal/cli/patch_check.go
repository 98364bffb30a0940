package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

type fileCheck struct {
	Path    string `json:"path"`
	OK      bool   `json:"ok"`
	Verdict struct {
		Language       string `json:"language"`
		OldErrors      int    `json:"old_errors"`
		NewErrors      int    `json:"new_errors"`
		OK             bool   `json:"ok"`
		Checked        bool   `json:"checked"`
		FirstErrorLine *int   `json:"first_error_line"`
		Detail         string `json:"detail"`
	} `json:"verdict"`
}

func newPatchCheck() *cobra.Command {
	var f patchFlags
	var python string
	cmd := f.register(&cobra.Command{
		Use:   "check",
		Short: "Check that a patch applies and adds no syntax error",
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := f.apply(cmd, f.base)
			if err != nil {
				return err
			}
			linter := &lint.Linter{PythonIsCertain: python != ""}
			if compiler, err := compilers.NewPool(python); err != nil {
				return err
			} else if compiler != nil {
				defer compiler.Close()
				linter.Python = compiler
			}
			ok, files := a.refusal == nil, []fileCheck{}
			var text strings.Builder
			for _, file := range a.change.Files {
				check := checkOf(file.Path, linter.Syntax(cmd.Context(), file))
				ok, files = ok && check.OK, append(files, check)
				text.WriteString(render.Line(check.String()) + "\n")
			}
			err = f.finish(cmd, a, struct {
				OK    bool        `json:"ok"`
				Files []fileCheck `json:"files"`
				*applied
			}{ok, files, a}, text.String())
			if err == nil && !ok {
				return negative{}
			}
			return err
		},
	}, "the checkout's files")
	cmd.Flags().StringVar(&python, "python", "", "the interpreter that checks Python syntax (default: python3)")
	return cmd
}

func checkOf(path string, syntax lint.Syntax) fileCheck {
	check := fileCheck{Path: path, OK: syntax.Severity == "" || syntax.Severity == verdict.SeverityNotChecked}
	v := &check.Verdict
	v.Language, v.OldErrors, v.NewErrors, v.OK, v.Detail = cmp.Or(syntax.Language, "unknown"), syntax.OldErrors, syntax.NewErrors, check.OK, syntax.Message
	v.Checked = syntax.Language != "" && syntax.Severity != verdict.SeverityNotChecked
	if syntax.Line > 0 {
		v.FirstErrorLine = &syntax.Line
	}
	return check
}

func (c fileCheck) String() string {
	switch v := c.Verdict; {
	case !v.Checked:
		return fmt.Sprintf("%s: not checked (%s)", c.Path, cmp.Or(v.Detail, "deleted, or of no known language"))
	case c.OK:
		return fmt.Sprintf("%s: ok (%s, errors %d -> %d)", c.Path, v.Language, v.OldErrors, v.NewErrors)
	case v.FirstErrorLine != nil:
		return fmt.Sprintf("%s: BROKEN (%s, errors %d -> %d) -- line %d: %s", c.Path, v.Language, v.OldErrors, v.NewErrors, *v.FirstErrorLine, v.Detail)
	default:
		return fmt.Sprintf("%s: BROKEN (%s, errors %d -> %d) -- %s", c.Path, v.Language, v.OldErrors, v.NewErrors, v.Detail)
	}
}
