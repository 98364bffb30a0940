package testkit

import (
	"testing/fstest"

	"golang.org/x/tools/txtar"
)

// Tree holds the files of a txtar archive in memory.
func Tree(archive string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		tree[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return tree
}
