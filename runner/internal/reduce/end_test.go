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

// A search that its time limit ends must not leave empty files, so they cannot wait for the next round.
func TestAFileGoesAsSoonAsItIsEmpty(t *testing.T) {
	files := repro.Files{
		"CMakeLists.txt": []byte("add_executable(main main.c steps.c)\n"),
		"main.c":         []byte("int main() {\n  a();\n  b();\n  c();\n  check();\n  step();\n  bug();\n}\n"),
		"steps.c":        []byte("void step() { work(); }\n"),
	}
	emptied := false
	judge := textJudge{screens: func(c Candidate) bool {
		steps, exists := c.Files["steps.c"]
		if emptied && exists {
			t.Errorf("the empty file is still in:\n%s", joined(c.Files))
		}
		has := func(text string) bool { return having(text)(c) }
		passes := having("add_executable", " a();", " b();", " c();", "bug();")(c) &&
			has("check();") == has("step();") && has("step();") == has("work();")
		emptied = emptied || passes && len(steps) == 0
		return passes
	}}
	if best := judge.search(t, files, Options{Batch: 1}); len(best.Files) != 2 {
		t.Errorf("the best has %v", best.Files.Names())
	}
}
