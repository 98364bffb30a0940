package harness

import "slices"

// symptom is a sign of trouble that the harness names in its reports.
type symptom struct {
	name          string
	environmental bool // otherwise the patch may be the cause
	phrases       []string
}

// The first that a log shows is the one reported.
var symptoms = []symptom{
	{"browser_launch_failed", true, []string{"Failed to launch", "Failed to connect to the bus"}},
	{"display_unavailable", true, []string{"cannot open display", "Missing X server", "unable to open X display"}},
	{"out_of_memory", true, []string{"Cannot allocate memory", "OutOfMemoryError", "\nKilled\n"}},
	{"container_unavailable", true, []string{"Error response from daemon", "Cannot connect to the Docker daemon"}},
	{"network_unreachable", true, []string{"Could not resolve host", "Temporary failure in name resolution"}},
	{"missing_module", false, []string{"Cannot find module", "MODULE_NOT_FOUND", "ModuleNotFoundError"}},
	{"no_tests_collected", false, []string{"no tests ran", "collected 0 items"}},
}

var timeoutNote = pattern(`Timeout error: \d+ seconds exceeded`)

// Symptom is the harness's name for the trouble that a log shows, or "".
func Symptom(log string) string {
	log = "\n" + log + "\n"
	for _, s := range symptoms {
		if containsAny(log, s.phrases...) {
			return s.name
		}
	}
	if timeoutNote().MatchString(log) {
		return "tests_timed_out"
	}
	return ""
}

func isEnvironmental(name string) bool {
	return slices.ContainsFunc(symptoms, func(s symptom) bool { return s.name == name && s.environmental })
}
