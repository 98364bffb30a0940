package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/patchwinnow/winnow/sandbox"
)

func Example() {
	ctx := context.Background()
	pool, err := sandbox.Open(ctx, sandbox.Options{Repo: ".", Commit: "HEAD"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer pool.Close()

	tree, err := pool.Lend(ctx, []sandbox.File{{Path: "VERSION", Content: []byte("2.0\n"), Mode: 0o644}})
	if err != nil {
		fmt.Println(err)
		return
	}
	result, err := tree.Run(ctx, sandbox.Command{Script: "make test", Env: os.Environ(), Timeout: time.Minute})
	fmt.Println(result.ExitCode, result.TimedOut, err, tree.Release())
}
