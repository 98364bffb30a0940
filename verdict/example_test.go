package verdict_test

import (
	"fmt"
	"log"
	"os"

	"github.com/patchwinnow/winnow/verdict"
)

func ExampleFile_Vote() {
	in, err := os.Open("../fixtures/verdicts/v1/demo.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	defer in.Close()
	if file, err := verdict.Read(in); err == nil {
		ranking, _ := file.Vote(verdict.Ladder)
		fmt.Println(*ranking.Winner, ranking.Tier)
	}
	// Output: 02-fix regression+reproduction
}
