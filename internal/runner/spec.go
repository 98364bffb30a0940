package runner

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Spec says where per-test results come from. The zero value detects the runner.
type Spec struct {
	format string
	glob   string
}

const (
	formatAuto   = ""
	formatNone   = "none"
	formatTAP    = "tap"
	formatGoJSON = "go-json"
	formatJUnit  = "junit"
)

// ParseSpec reads "", "auto", "none", "tap", "go-json" or "junit:GLOB".
func ParseSpec(flag string) (Spec, error) {
	switch flag {
	case formatAuto, "auto":
		return Spec{}, nil
	case formatNone, formatTAP, formatGoJSON:
		return Spec{format: flag}, nil
	}
	format, glob, _ := strings.Cut(flag, ":")
	if format != formatJUnit {
		return Spec{}, fmt.Errorf("unknown report format %q: use auto, none, tap, go-json or junit:GLOB", flag)
	}
	glob = path.Clean(glob)
	if glob == "." || !fs.ValidPath(glob) || !doublestar.ValidatePattern(glob) {
		return Spec{}, fmt.Errorf("report format %q needs a valid glob relative to the repository's root, such as junit:build/**/*.xml", flag)
	}
	return Spec{format: formatJUnit, glob: glob}, nil
}

// String returns the flag that ParseSpec reads as s.
func (s Spec) String() string {
	switch s.format {
	case formatAuto:
		return "auto"
	case formatJUnit:
		return formatJUnit + ":" + s.glob
	}
	return s.format
}
