package navigate_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/patchwinnow/winnow/navigate"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	_ = os.WriteFile(filepath.Join(dir, "tax.py"), []byte("def due(amount):\n    return amount / 5\n"), 0o644)
	_ = os.WriteFile(filepath.Join(dir, "cart.py"), []byte("import tax\n\ndef total(net):\n    return net + tax.due(net)\n"), 0o644)

	repo, err := navigate.Open(dir, navigate.Options{NoCache: true})
	if err != nil {
		log.Fatal(err)
	}
	refs, err := repo.Refs(context.Background(), navigate.RefsRequest{Target: "due"})
	if err != nil {
		log.Fatal(err)
	}
	site := refs.Groups[0].Sites[0]
	fmt.Println(*site.StableID, site.Relation, refs.Definitions[0], "on line", site.Line)
	_, _ = repo.Close(), os.RemoveAll(dir)
	// Output: py:cart.py::total calls py:tax.py::due on line 4
}
