package fleet

import (
	"context"
	"testing"
)

func TestResultsAreListedWhileOthersAreWritten(t *testing.T) {
	const results = 1200
	s, err := openStore(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	written := make(chan error, 1)
	go func() {
		written <- forEach(t.Context(), results, func(ctx context.Context, n int) error { return s.write(ctx, resultKey("run", n), result{}) })
	}()
	for done := false; !done; {
		done = len(written) > 0
		finished, err := s.finished(t.Context(), "run")
		if err != nil || done && len(finished) != results {
			t.Fatalf("%d results, %v; writing: %v", len(finished), err, <-written)
		}
	}
}

func TestARecordCannotNameAFileOutsideItsFolder(t *testing.T) {
	s, err := openStore(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h, err := s.put(t.Context(), []byte("{}"))
	if err != nil {
		t.Fatal(err)
	}
	if s.download(t.Context(), t.TempDir(), files{"../outside": h}) == nil {
		t.Error("the file was written")
	}
}
