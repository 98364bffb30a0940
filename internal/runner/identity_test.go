package runner

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestSteady(t *testing.T) {
	now := time.Unix(1_800_000_000, 0) // 2027-01-15
	for id, want := range map[string]string{
		"t.py::a[<function f at 0x7f12ab34cd56>]":      "t.py::a[<function f at <address>>]",
		"p::TestA/0xc000012345":                        "p::TestA/<address>",
		"p.C::a[java.lang.Object@1b6d3586]":            "p.C::a[java.lang.Object<address>]",
		"t.py::a[2027-01-15 08:00:00.123456]":          "t.py::a[<time>]",
		"t.js::at 1800000000123":                       "t.js::at <time>",
		"t.py::a[/tmp/tmpab_12xyz/f.txt]":              "t.py::a[<temp>]",
		"t.py::a[0xdeadbeef-2001-01-01T00:00:00]":      "t.py::a[0xdeadbeef-2001-01-01T00:00:00]",
		"x/tmp/t.py::a[1234567890-0xffffffffffffffff]": "x/tmp/t.py::a[1234567890-0xffffffffffffffff]",
	} {
		if got := steady(id, now); got != want {
			t.Errorf("%s: %s, want %s", id, got, want)
		}
	}
}

func TestLackedPackage(t *testing.T) {
	tree := fstest.MapFS{
		"src/app/core.py": {}, "go.mod": {Data: []byte("module example.test/m\n")},
		"ui/package.json": {Data: []byte(`{"name": "@own/kit"}`)},
	}
	for message, want := range map[string]string{
		"ModuleNotFoundError: No module named 'numpy'":                   "numpy",
		"ModuleNotFoundError: No module named 'app.new'":                 "",
		"ModuleNotFoundError: No module named 'helper'":                  "",
		"ImportError: cannot import name 'x' from 'app'":                 "",
		"Error: Cannot find module 'left-pad'":                           "left-pad",
		"Error: Cannot find module './new'":                              "",
		"Error: Cannot find package '@own/kit/new' imported from x":      "",
		"a.go:3:8: no required module provides package other.test/x; to": "other.test/x",
		"a.go:3:8: no required module provides package example.test/m/x": "",
	} {
		if got := LackedPackage(message, tree, []string{"tests/helper.py"}); got != want {
			t.Errorf("%s: %q, want %q", message, got, want)
		}
	}
}
