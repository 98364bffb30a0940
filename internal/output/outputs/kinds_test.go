package outputs_test

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/internal/agent/gate"
	"github.com/patchwinnow/winnow/internal/output/outputs"
)

func TestAGateReportReplacesOnlyItsOwnKind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report")
	for _, format := range []gate.Format{gate.Terminal, gate.JSON, gate.JUnit, gate.SARIF} {
		write := func(w io.Writer) error { return gate.Report{}.Write(w, format) }
		if err := outputs.GateReport.Write(path, write); err != nil {
			t.Fatal(err)
		}
		if !outputs.GateReport.Holds(path) || outputs.Report.Check(path) == nil {
			t.Errorf("the %s report is not told from other files", format)
		}
	}
}
