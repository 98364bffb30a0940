package harness

import "strings"

// readerNamed finds the reader for a log_parser. It is nil for an unknown one.
func readerNamed(name string) reader {
	switch strings.TrimPrefix(name, "parse_log_") {
	case "pytest", "astroid", "flask", "marshmallow", "pvlib", "pyvista", "sqlfluff", "xarray":
		return pytestSummary(func(id string) string { return id })
	case "pytest_options", "pydicom", "requests", "pylint":
		return pytestSummary(shortenPathParameter)
	case "matplotlib":
		return pytestSummary(strings.NewReplacer("MouseButton.LEFT", "1", "MouseButton.RIGHT", "3").Replace)
	case "pytest_v2", "astropy", "scikit", "sphinx":
		return pytestWholeIDs
	case "seaborn":
		return pytestVerbose
	case "django":
		return unittest
	case "sympy":
		return sympy
	}
	return nil
}
