package reach

import (
	"testing"

	"github.com/patchwinnow/winnow/verdict"
)

func TestANamesakeOfAScratchFileBlindsNobody(t *testing.T) {
	r := &verdict.Reach{Status: verdict.ReachExecuted, Files: []verdict.FileReach{
		{Path: "m.py", Code: true, Status: verdict.ReachExecuted},
		{Path: "demo/__init__.py", Status: verdict.ReachUnseen, LoadedFrom: "/tmp/demo/__init__.py"},
	}}
	if why := Blindness(r); why != "" {
		t.Error(why)
	}
	if r.Files[1].Code = true; Blindness(r) == "" {
		t.Error("a copy of the code went unnoticed")
	}
}
