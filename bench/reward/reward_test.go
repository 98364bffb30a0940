package main

import (
	"testing"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestManyCallersGetTheRightAnswersFromMoreTasksThanStayWarm(t *testing.T) {
	testkit.Need(t, "ps")
	b := &bench{ctx: t.Context(), calls: 200, callers: 16, tasks: 5, warmTasks: 3}
	if err := race.InFolder(&b.winnow, b.run); err != nil {
		t.Fatal(err)
	}
}
