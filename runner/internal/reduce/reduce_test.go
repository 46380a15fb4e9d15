package reduce

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gpurepro/internal/deletion"
	"gpurepro/repro"
)

// A textJudge accepts a candidate that still has some texts, and fails the test if it is asked anything twice.
type textJudge struct {
	t        *testing.T
	original repro.Files
	screens  func(Candidate) bool
	confirms func(Candidate) bool
	seen     map[string]bool
	best     Candidate
}

func having(texts ...string) func(Candidate) bool {
	return func(c Candidate) bool {
		all := joined(c.Files)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) })
	}
}

func joined(files repro.Files) (text string) {
	for _, name := range files.Names() {
		text += string(files[name])
	}
	return text
}

func (j *textJudge) Screen(_ context.Context, candidates []Candidate) (passed []bool, _ error) {
	for _, c := range candidates {
		if j.seen[c.Key()] {
			j.t.Errorf("a candidate came twice:\n%s", joined(c.Files))
		}
		for name, content := range j.original {
			if err := deletion.Check(content, c.Files[name]); err != nil {
				j.t.Errorf("%s %v:\n%s", name, err, c.Files[name])
			}
		}
		j.seen[c.Key()], passed = true, append(passed, j.screens(c))
	}
	return passed, nil
}

func (j *textJudge) Confirm(_ context.Context, c Candidate) (bool, error) {
	if j.confirms != nil && !j.confirms(c) {
		return false, nil
	}
	j.best = c
	return true, nil
}

func (j *textJudge) search(t *testing.T, files repro.Files, options Options) Candidate {
	program, err := Parse(t.Context(), files, "")
	if err != nil {
		t.Fatal(err)
	}
	program.PinSourceOf("What the file is for.")
	j.t, j.original, j.seen, j.best = t, files, map[string]bool{}, program.Original(options.Values)
	if err := program.Search(t.Context(), j, options); err != nil {
		t.Fatal(err)
	}
	return j.best
}

// Each source is written with the lines that must go marked by a minus, and those that replace them by a plus.
var examples = map[string]struct {
	needed []string
	source string
}{
	"comments.c": {needed: []string{"bug(limit)"}, source: `// What the file is for.
-#include <math.h>
-
-// Goes with its function.
-static int unused(int x) { return x; }

/* Stays with its macro. */
#define LIMIT 4
-#define OTHER 5

int main(void) {
-  int spare = OTHER, limit = LIMIT, *more; // partly
+  int limit = LIMIT; // partly
-  unused(spare); // goes

-  for (int i = 0; i < 3; i++) {
-    // about the bug
-    CHECK(bug(limit));
+  // about the bug
+  CHECK(bug(limit));
-    other(i);
-    // after the other
-  }
  return 0;
}
`},
	"branches.cu": {needed: []string{"out[i] = 1", "fill<<<"}, source: `-#define CHECK(call) if (call) exit(1)
__global__ void fill(int *out, int n) {
  int i = threadIdx.x;
  if (i >= n) return;
-#pragma unroll
-  for (int k = 0; k < 2; k++) out[k] = 0;
-  if (n == 2) {
-    out[i] = 2;
-  } else {
-    out[i] = 1;
+  out[i] = 1;
-  }
}
int main() {
  int *p;
-  CHECK(cudaMalloc(&p, 4));
+  cudaMalloc(&p, 4);
  fill<<<1, 1>>>(p, 1);
}
`},
	"strings.cpp": {needed: []string{"a[0] = 1", "b[0] = 1", "run(rows, raw)"}, source: `const char *rows =
    "__kernel void first(__global int *a) {\n"
-    "  printf(\"%d;\", a[1]);\n"
    "  a[0] = 1;\n"
    "}\n";
const char *raw = R"(
-kernel void unused(global int *c) { c[0] = 0; }
kernel void second(global int *b) {
-  b[1] = 2;
  b[0] = 1;
}
)";
int main() { run(rows, raw); }
`},
	"shader.comp": {needed: []string{"values[0] = 1.0"}, source: `#version 450
-layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Data { float values[]; };
-float twice(float x) { return 2.0 * x; }
void main() {
-  values[1] = twice(1.0);
  values[0] = 1.0;
}
`},
	"model.py": {needed: []string{"self.second(x)", "Net().run(1)", "Bug(2)", "p[0] = 1", "load(SOURCE)"},
		source: `"""What the file is for."""
-import os
-from layers import Good, Bug
+from layers import Bug

SOURCE = """
__global__ void k(int *p) {
-  p[1] = 2;
  p[0] = 1;
}
"""

class Net:
    def __init__(self):
-        self.first = Good(os.environ)
        self.second = Sequence(
-            Good(1),
            Bug(2),
        )

-    # Nothing calls this.
-    def describe(self):
-        print(f"{self.first}")
-
    def run(self, x):
        """Stays with its method."""
-        try:
-            x = self.first(x)
-            self.second(x)
+        self.second(x)
-        except ValueError:
-            pass

load(SOURCE)
Net().run(1)
`},
	"kept.c": {needed: []string{"bug()"}, source: `int main(void) {
-  before();
  for (;;) {
    // gpurepro:keep
    setup();


    more();
    // gpurepro:end
-    after();
  }
  bug();
}
`},
}

func beforeAndAfter(marked string) (before, after string) {
	for line := range strings.Lines(marked) {
		if !strings.HasPrefix(line, "+") {
			before += strings.TrimPrefix(line, "-")
		}
		if !strings.HasPrefix(line, "-") {
			after += strings.TrimPrefix(line, "+")
		}
	}
	return before, after
}

func TestWhatIsLeftIsFitToPost(t *testing.T) {
	for name, example := range examples {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			for _, batch := range []int{1, 8} {
				before, want := beforeAndAfter(strings.ReplaceAll(example.source, "\n", lineEnd))
				judge := textJudge{screens: having(example.needed...)}
				got := judge.search(t, repro.Files{name: []byte(before)}, Options{Batch: batch})
				if string(got.Files[name]) != want {
					t.Errorf("%s with %q, in batches of %d, gave:\n%s", name, lineEnd, batch, got.Files[name])
				}
			}
		}
	}
}

func TestAFileGoesWithItsIncludeAndItsPlaceInTheBuild(t *testing.T) {
	judge := textJudge{screens: having("bug()", "add_executable")}
	got := judge.search(t, repro.Files{
		"CMakeLists.txt": []byte("project(p C)\nadd_executable(p src/extra.c src/main.c)\n"),
		"src/main.c":     []byte("#include \"extra.h\"\nint main(void) {\n  extra();\n  bug();\n}\n"),
		"src/extra.h":    []byte("#pragma once\nvoid extra(void);\n"),
		"src/extra.c":    []byte("#include \"extra.h\"\nvoid extra(void) { work(); }\n"),
		"picture.bin":    {0, 1, 2},
	}, Options{})
	want := "project(p C)\nadd_executable(p src/main.c)\nint main(void) {\n  bug();\n}\n"
	if len(got.Files) != 2 || joined(got.Files) != want {
		t.Errorf("there is left %q", got.Files)
	}
	if line := got.OriginalLine("src/main.c", 2); line != 4 {
		t.Errorf("the bug was on line %d", line)
	}
}

func TestNoCandidateUsesANameThatItDeleted(t *testing.T) {
	source := "import lib\ndef make(n):\n    return lib.zeros(n)\n"
	for i := range 100 {
		source += "v" + strconv.Itoa(i) + " = make(1)\nprint(v" + strconv.Itoa(i) + ")\n"
	}
	judge := textJudge{screens: func(c Candidate) bool {
		if having("print(v42)")(c) && !having("v42 = ", "def make", "return", "import lib")(c) {
			t.Errorf("this cannot run:\n%s", c.Files["main.py"])
		}
		return having("print(v42)")(c)
	}}
	got := judge.search(t, repro.Files{"main.py": []byte(source)}, Options{})
	if got.Files.Lines() != 5 || len(judge.seen) > 25 {
		t.Errorf("after %d candidates there is left:\n%s", len(judge.seen), got.Files["main.py"])
	}
}

func TestStepsThatAreNotConfirmedAreTakenBack(t *testing.T) {
	source := ""
	for i := range 40 {
		source += "step(" + strconv.Itoa(i) + ")\n"
	}
	for _, batch := range []int{1, 8} {
		judge := textJudge{screens: having("step(7)", "step(22)"), confirms: having("step(3)", "step(31)")}
		got := judge.search(t, repro.Files{"main.py": []byte(source)}, Options{Batch: batch})
		if left := joined(got.Files); left != "step(3)\nstep(7)\nstep(22)\nstep(31)\n" {
			t.Errorf("in batches of %d there is left:\n%s", batch, left)
		}
	}
}

func TestAParameterIsHalvedWhileTheBugStays(t *testing.T) {
	judge := textJudge{screens: func(c Candidate) bool {
		size, _ := strconv.Atoi(c.Values["size"])
		return size >= 100
	}}
	got := judge.search(t, repro.Files{}, Options{
		Values: repro.Values{"size": "4096", "rate": "0.5"},
		Lower:  []repro.Param{{Name: "size", Min: 1, Whole: true}, {Name: "rate", Min: -1}},
	})
	if got.Values["size"] != "128" || got.Values["rate"] != "-1" {
		t.Errorf("got %v", got.Values)
	}
}

func FuzzAnyTextIsOnlyDeletedFrom(f *testing.F) {
	names := []string{"main.cu", "main.py", "CMakeLists.txt", "run.sh"}
	for _, example := range examples {
		before, _ := beforeAndAfter(example.source)
		for kind := range names {
			f.Add(uint8(kind), before)
			f.Add(uint8(kind), before[len(before)/3:2*len(before)/3])
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		if strings.Contains(text, "gpurepro:") {
			return // The runner refuses the rare candidate that touches kept lines.
		}
		judge := textJudge{screens: func(c Candidate) bool { return c.Key()[0] < '6' }}
		judge.search(t, repro.Files{names[int(kind)%len(names)]: []byte(text)}, Options{Batch: 2})
	})
}
