package compilers

import (
	"slices"
	"testing"
)

func TestAGoErrorIsReadOnce(t *testing.T) {
	got := GoDiagnostics([]byte("# m\n./a.go:3:9: too few\n\thave ()\n# m [m.test]\nvet: ./a.go:3:9: too few\n\thave ()\n"))
	if want := []Diagnostic{{Path: "a.go", Line: 3, Column: 9, Message: "too few\nhave ()"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
