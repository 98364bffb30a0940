package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// workload is a batch whose own work is trivial, so that the fleet's share shows.
type workload struct {
	instances, candidates int
	tested                bool
}

// distinct is how many different changes a pool has.
const distinct = 8

func (w workload) String() string {
	if w.tested {
		return fmt.Sprintf("%d instances by %d candidates, %d distinct, trivial test", w.instances, w.candidates, distinct)
	}
	return fmt.Sprintf("%d instances by %d, `--no-tests`", w.instances, w.candidates)
}

func (b *bench) makeRepo() (base string, err error) {
	ctx, dir := context.Background(), filepath.Join(b.dir, "subject")
	if err := git.Create(ctx, dir, "base", map[string]string{"value.sh": "value=0\n"}); err != nil {
		return "", err
	}
	out, err := git.Run(ctx, dir, "rev-parse", "HEAD")
	return strings.TrimSpace(string(out)), err
}

// write returns the flags that name the files it wrote.
func (w workload) write(dir, base string) (flags []string, err error) {
	var instances, predictions bytes.Buffer
	add := func(to *bytes.Buffer, record map[string]string) {
		err = errors.Join(err, json.NewEncoder(to).Encode(record))
	}
	for n := range w.instances {
		id := fmt.Sprint("subject-", n)
		add(&instances, map[string]string{"instance_id": id, "repo": "bench/subject", "base_commit": base})
		for c := range w.candidates {
			patch := fmt.Sprintf("--- a/value.sh\n+++ b/value.sh\n@@ -1 +1 @@\n-value=0\n+value=%d\n", 1+n*distinct+c%distinct)
			add(&predictions, map[string]string{"instance_id": id, "model_name_or_path": "model", "model_patch": patch})
		}
	}
	for name, data := range map[string][]byte{
		"instances": instances.Bytes(), "predictions": predictions.Bytes(), "envs": []byte("[default]\ntest_cmd = 'sh -c \". ./value.sh\"'\n"),
	} {
		err, flags = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o644)), append(flags, "--"+name, name)
	}
	if !w.tested {
		flags = append(flags, "--no-tests")
	}
	return flags, err
}
