package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/sandbox"
)

func Example() {
	ctx := context.Background()
	dir := orPanic(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	panicOn(git.Create(ctx, dir+"/repo", "Release 1.0", map[string]string{"VERSION": "1.0\n"}))

	pool := orPanic(sandbox.Open(ctx, sandbox.Options{Repo: dir + "/repo", Commit: "HEAD", CacheDir: dir + "/cache"}))
	defer pool.Close()
	tree := orPanic(pool.Lend(ctx, []sandbox.File{{Path: "VERSION", Content: []byte("2.0\n"), Mode: 0o644}}))
	command := sandbox.Command{Script: "cat VERSION", Env: os.Environ(), Timeout: time.Minute, Stdout: os.Stdout}
	fmt.Println("exit code", orPanic(tree.Run(ctx, command)).ExitCode)
	panicOn(tree.Release())

	fmt.Printf("the checkout still has %s", orPanic(os.ReadFile(dir+"/repo/VERSION")))
	// Output:
	// 2.0
	// exit code 0
	// the checkout still has 1.0
}

func orPanic[T any](value T, err error) T {
	panicOn(err)
	return value
}

func panicOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}
