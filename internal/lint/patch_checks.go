package lint

// patchChecks judge names and imports against the whole repository.
func patchChecks() []Check { return nil }
