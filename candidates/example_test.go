package candidates_test

import (
	"fmt"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
)

func Example() {
	base := fstest.MapFS{"calc.py": {Data: []byte("def add(a, b):\n    return a - b\n")}}
	answer := `The sign is wrong.

calc.py
<<<<<<< SEARCH
return a - b
=======
return a + b
>>>>>>> REPLACE
`
	change, err := candidates.Parse([]byte(answer)).Apply(base)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("repaired:", change.Repairs[0].Kind)
	fmt.Print(change.Diff())
	// Output:
	// repaired: indentation
	// diff --git a/calc.py b/calc.py
	// index 12ee743..4693ad3 100644
	// --- a/calc.py
	// +++ b/calc.py
	// @@ -1,2 +1,2 @@
	//  def add(a, b):
	// -    return a - b
	// +    return a + b
}
