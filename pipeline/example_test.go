package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

// exampleFolder holds a repository whose double is wrong, and two patches for it.
func exampleFolder() string {
	const patch = "src/double.sh\n<<<<<<< SEARCH\necho $(($1 + 2))\n=======\necho $((%s))\n>>>>>>> REPLACE\n"
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		err = git.Create(context.Background(), dir, "Add double", map[string]string{
			"src/double.sh":     "echo $(($1 + 2))\n",
			"patches/right.txt": fmt.Sprintf(patch, "$1 * 2"),
			"patches/wrong.txt": fmt.Sprintf(patch, "$1 + 3"),
		})
	}
	if err != nil {
		log.Panic(err)
	}
	return dir
}

func ExampleValidate() {
	repo := exampleFolder()
	defer os.RemoveAll(repo)
	defer os.RemoveAll(repo + ".cache")

	pool, err := candidates.Load(repo+"/patches", "")
	if err != nil {
		log.Panic(err)
	}
	file, err := pipeline.Validate(context.Background(), pipeline.Request{
		Repo:          repo,
		Candidates:    pool,
		TestCommand:   `test "$(sh -s 2 <src/double.sh)" = 4`,
		Reproductions: []pipeline.Reproduction{{Command: `test "$(sh -s 3 <src/double.sh)" = 6`}},
		Options:       pipeline.Options{CacheDir: repo + ".cache"},
	})
	if err != nil {
		log.Panic(err)
	}
	ranking, err := file.Vote(verdict.Consensus)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(*ranking.Winner, ranking.Tier.AtLeast(verdict.TierRegression))
	// Output: right true
}
