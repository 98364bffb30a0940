package main

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestManyClientsGetNoErrorAndNoStaleAnswerWhileFilesChange(t *testing.T) {
	testkit.Need(t, "ps")
	b := &bench{ctx: t.Context(), clients: 16, calls: 700}
	if err := b.run(testkit.Repo(t, map[string]string{"a.py": "def a():\n    pass\n"})); err != nil {
		t.Fatal(err)
	}
}
