package testfiles

import "github.com/patchwinnow/winnow/internal/sys/lazy"

var vendorFolder = lazy.Regexp(`(?:^|/)(?:_?vendor|third_party|node_modules)/`)

// IsVendored reports whether a file is in a folder for other people's code.
func IsVendored(name string) bool { return vendorFolder().MatchString(name) }
