//go:build !linux

package reach

func watchReads(_, _ map[string]func()) (stop func()) { return nil }
