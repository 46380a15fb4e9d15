package tidy

import (
	"slices"
	"strings"
	"testing"
)

func TestRepairPointsAtWhatAForumAdded(t *testing.T) {
	const pasted = "```cpp\u00a0\nputs(“é”);\r\nint\u00a0c = ‘a’ − 1;\u200b\n#include &lt;stdio.h&gt;\nint y;\n[/code]"
	repaired, flaws := Repair([]byte(pasted))
	if want := "puts(\"é\");\r\nint c = 'a' - 1;\n#include <stdio.h>\nint y;\n"; string(repaired) != want {
		t.Errorf("got %q", repaired)
	}
	want := []PasteFlaw{
		{Line: 1, What: "a code fence"}, {Line: 2, What: "curly quotes"}, {Line: 3, What: "curly apostrophes"},
		{Line: 3, What: "non-breaking spaces"}, {Line: 3, What: "invisible characters"},
		{Line: 3, What: "typographic dashes"}, {Line: 4, What: "HTML entities"},
		{Line: 6, What: "a code fence"},
	}
	if !slices.Equal(flaws, want) {
		t.Errorf("got %v", flaws)
	}
}

func TestRepairUndoesEntitiesButNotAddresses(t *testing.T) {
	for pasted, want := range map[string]string{
		"cudaMalloc(&amp;d, n &amp; 3);":     "cudaMalloc(&d, n & 3);",
		"if (a &amp;&amp; c == &#39;x&#39;)": "if (a && c == 'x')",
		"float amp, *p = &amp; a &lt; b;":    "float amp, *p = &amp; a < b;",
		"div_t quot; f(&quot;":               "div_t quot; f(&quot;",
	} {
		if got, _ := Repair([]byte(pasted)); string(got) != want {
			t.Errorf("%s became %s", pasted, got)
		}
	}
}

func FuzzRepair(f *testing.F) {
	f.Add("```c\nputs(“a”);\u00a0\n``\u200b`\n&amp;lt; &l\u200bt;\n\xe2\x80")
	f.Fuzz(func(t *testing.T, text string) {
		repaired, flaws := Repair([]byte(text))
		if changed := string(repaired) != text; changed != (len(flaws) > 0) {
			t.Fatalf("changed is %t, with the flaws %v", changed, flaws)
		}
		for _, flaw := range flaws {
			if flaw.Line < 1 || flaw.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("there is no line %d", flaw.Line)
			}
		}
	})
}
