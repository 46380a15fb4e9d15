package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
)

func joined(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		for _, token := range line {
			text.WriteString(token.Text)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestHighlightingNeverChangesTheText(t *testing.T) {
	const code = "/* two\n lines */\n\n__global__ void k() { return; }\n\tchar *s = \"unclosed\nlast"
	for _, name := range []string{"main.cu", "main.py", "repro.toml", "Makefile", "data.unknown"} {
		for _, patience := range []time.Duration{-time.Second, time.Minute} {
			if got := joined(Highlight(name, code, time.Now().Add(patience))); got != code+"\n" {
				t.Errorf("%s with %s to spare became %q", name, patience, got)
			}
		}
	}
}

func TestCUDAIsHighlightedAsCPlusPlus(t *testing.T) {
	line := Highlight("main.cu", "return 1; // why\n", time.Now().Add(time.Minute))[0]
	if !slices.Contains(line, Token{Text: "return", Class: "c5"}) ||
		!slices.Contains(line, Token{Text: "// why", Class: "muted"}) {
		t.Errorf("got %q", line)
	}
}

func TestCompilerMessagesFindTheirLines(t *testing.T) {
	const output = "main.c:1:5: warning: unused variable\n" +
		"\x1b[1mmain.c:2:1: \x1b[31merror: \x1b[0mexpected ';'\n" +
		"main.c:2:1: error: expected ';'\n" +
		"/src/lib/k.cu(1): error: identifier \"x\" is undefined\n" +
		"./main.c:1: fatal error: no such file\n" +
		"/usr/include/stdio.h:7:1: error: not ours\n" +
		"main.c:1:1: note: declared here\n"
	record := reprotest.Script{
		Repro:    reprotest.Load(t, `build = "make"`, "main.c", "int a;\nint b\n", "lib/k.cu", "x;\n"),
		Attempts: map[string][]reprotest.Attempt{"default": {{Output: output, BuildFails: true}}},
	}.Record(t)
	var got []string
	for _, m := range Messages(record) {
		got = append(got, fmt.Sprintf("%s %d [%s] %s, log line %d", m.File, m.Line, m.Code, m.Text, m.Place.Line))
	}
	want := []string{
		"main.c 2 [int b] error: expected ';', log line 2",
		`lib/k.cu 1 [x;] error: identifier "x" is undefined, log line 4`,
		"main.c 1 [int a;] fatal error: no such file, log line 5",
		"main.c 1 [int a;] warning: unused variable, log line 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
