package pipeline

import "slices"

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func firstOf[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
