package reduce

import (
	"regexp"
	"testing"

	"gpurepro/repro"
)

// In each of these, what the search learns on its way would stop it too early.
var misleading = map[string]struct {
	source  string
	screens func(Candidate) bool
}{
	"a method that a library calls, and dead code too": {
		source: `class Layer:
    def backward(self):
        bug()

-def train(loss):
-    loss.backward()
-
library(Layer)
-train(1)
`,
		screens: having("bug()", "library(Layer)"),
	},
	"a variable that a library reads, and dead code too": {
		source: `import os

-def show():
-    print(MODE)
-
MODE = 2
os.run()
-show()
`,
		screens: having("MODE = 2", "os.run()"),
	},
	"a block whose statements need each other, once an earlier statement is gone": {
		source: `-expect_closed()
bug()
-for i in range(3):
-    begin()
-    work()
-    end()
`,
		screens: func(c Candidate) bool {
			noneOfIt := !regexp.MustCompile("begin|work|end|expect").MatchString(joined(c.Files))
			return having("bug()")(c) && (having("for", "begin()", "work()", "end()")(c) || noneOfIt)
		},
	},
}

func TestAFinishedSearchLeavesNothingForAnother(t *testing.T) {
	for name, example := range misleading {
		for _, batch := range []int{1, 8} {
			before, want := beforeAndAfter(example.source)
			judge := textJudge{screens: example.screens}
			first := judge.search(t, repro.Files{"main.py": []byte(before)}, Options{Batch: batch})
			second := judge.search(t, first.Files, Options{Batch: batch})
			if joined(first.Files) != want || second.Key() != first.Key() {
				t.Errorf("%s, in batches of %d, gave:\n%s\nand then:\n%s",
					name, batch, joined(first.Files), joined(second.Files))
			}
		}
	}
}
