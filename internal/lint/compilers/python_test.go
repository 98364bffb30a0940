package compilers

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestOneProcessFindsManyModules(t *testing.T) {
	pool := &Pool{Python: testkit.Need(t, "python3"), Dir: t.TempDir()}
	// Python refuses to look for __main__, which must not cost the others their answers.
	got := pool.Finds(t.Context(), []string{"json", "__main__", "no_such_module", "sys"}, nil)
	if want := map[string]bool{"json": true, "no_such_module": false, "sys": true}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAStoppedRunStartsNoCompiler(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, _, err := (&Pool{Python: "/no/such/python"}).Compile(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
