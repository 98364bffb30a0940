package main

import (
	"testing"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestManyClientsGetNoErrorAndNoStaleAnswerWhileFilesChange(t *testing.T) {
	testkit.Need(t, "ps")
	b := &bench{ctx: t.Context(), clients: 16, calls: 700}
	run := func(dir string) error {
		return b.run(dir, testkit.Repo(t, map[string]string{"a.py": "def a():\n    pass\n"}))
	}
	if err := race.InFolder(&b.winnow, run); err != nil {
		t.Fatal(err)
	}
}
