package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/navigate"
)

func deadBenchmark(flags *flag.FlagSet) func(context.Context, string) error {
	deadcode := flags.String("deadcode", "deadcode", "the command of golang.org/x/tools/cmd/deadcode")
	return func(ctx context.Context, module string) error {
		truth, built, err := askDeadcode(ctx, *deadcode, module)
		if err != nil {
			return err
		}
		repo, err := navigate.Open(module, navigate.Options{NoCache: true})
		if err != nil {
			return err
		}
		defer repo.Close()
		for _, program := range []bool{true, false} {
			for _, least := range []float64{1, 0.7, 0.4} {
				found, err := repo.DeadCode(ctx, navigate.DeadCodeRequest{Program: program, MinConfidence: least, Limit: 100_000})
				if err != nil {
					return err
				}
				listed, right := 0, 0
				for _, s := range found.Symbols {
					// deadcode judges only functions, and only in the files that this machine builds.
					if s.Kind != "function" && s.Kind != "method" || !built[s.Path] {
						continue
					}
					if listed++; truth[s.Path+" "+s.Qualified] {
						right++
					} else if least == 1 && program {
						fmt.Println("alive:", s.StableID)
					}
				}
				fmt.Printf("program %-5v confidence %.1f or more: right %s, found %s\n", program, least, share(right, listed), share(right, len(truth)))
			}
		}
		return nil
	}
}

// askDeadcode gives the dead functions, as a path and a name, and the files that were looked at.
func askDeadcode(ctx context.Context, command, module string) (dead, built map[string]bool, err error) {
	if module, err = filepath.Abs(module); err != nil {
		return nil, nil, err
	}
	output := func(name string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir, cmd.Stderr = module, os.Stderr
		return cmd.Output()
	}
	relative := func(name string) string { return strings.TrimPrefix(name, module+"/") }
	files, err := output("go", "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./...")
	if err != nil {
		return nil, nil, err
	}
	dead, built = map[string]bool{}, map[string]bool{}
	for name := range strings.Lines(string(files)) {
		built[relative(strings.TrimSpace(name))] = true
	}
	report, err := output(command, "-json", "./...")
	if err != nil {
		return nil, nil, err
	}
	var packages []struct {
		Funcs []struct {
			Name     string
			Position struct{ File string }
		}
	}
	if err := json.Unmarshal(report, &packages); err != nil {
		return nil, nil, err
	}
	for _, p := range packages {
		for _, f := range p.Funcs {
			dead[relative(f.Position.File)+" "+f.Name] = true
		}
	}
	return dead, built, nil
}
