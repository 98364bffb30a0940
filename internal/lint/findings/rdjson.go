package findings

// rdjson is reviewdog's diagnostic format.
func (r Report) rdjson() object {
	diagnostics := []object{}
	for _, f := range r.flat() {
		location := object{"path": f.Path}
		if f.Line > 0 {
			location["range"] = object{"start": object{"line": f.Line}, "end": object{"line": max(f.Line, f.EndLine)}}
		}
		diagnostics = append(diagnostics, object{
			"message": f.Message, "location": location, "severity": level(f.Severity, "ERROR", "WARNING", "INFO"), "code": object{"value": f.Check},
		})
	}
	return object{"source": object{"name": "winnow"}, "diagnostics": diagnostics}
}
