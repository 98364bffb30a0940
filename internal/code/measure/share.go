package measure

import "github.com/patchwinnow/winnow/internal/code/facts"

// CloneShare counts the source lines that lie in a block which occurs more than once among the files, and all their source lines.
func CloneShare(files []*facts.File) (repeated, total int) {
	copies := map[uint64]int{}
	for _, file := range files {
		for _, b := range file.Blocks {
			copies[b.Key]++
		}
	}
	for _, file := range files {
		var lines, covered int32
		for _, b := range file.Blocks { // outer ones come first
			if copies[b.Key] > 1 && b.EndLine > covered {
				lines += min(b.SourceLines, b.EndLine-covered)
				covered = b.EndLine
			}
		}
		repeated, total = repeated+int(min(lines, file.SourceLines)), total+int(file.SourceLines)
	}
	return repeated, total
}
