package source

import (
	"fmt"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestTheFirstFaultIsFoundInEachToolsWords(t *testing.T) {
	code := reprotest.Load(t, "build = 'make'\nrun = 'x'", "src/k.c", "a\nb\n", "main.py", "a\nb\n",
		"Makefile", "a\nb\n", "CMakeLists.txt", "a\nb\n", "one/same.c", "a\n", "two/same.c", "a\n")
	const syntaxError = "  File \"/w/main.py\", line 2\n    b(\n     ^\nSyntaxError: '(' was never closed\n"
	for output, want := range map[string]string{
		"src/k.c:1:1: warning: x\nsrc/k.c:2:1: error: y\nmake: *** [Makefile:2: k] Error 1": "src/k.c 2 error: y",
		"CMake Error at CMakeLists.txt:2 (foo):\n  Unknown CMake command.\n":                "CMakeLists.txt 2 Unknown CMake command.",

		"../src/k.c:2:1: error: from a build folder": "src/k.c 2 error: from a build folder",
		"k.c(2): error: under make -C":               "src/k.c 2 error: under make -C",
		"Makefile:2: *** missing separator.  Stop.":  "Makefile 2 missing separator.  Stop.",
		"ld: /w/src/k.c:1: undefined reference to f": "src/k.c 1 undefined reference to f",
		"same.c:1:1: error: which one":               " 0 same.c:1:1: error: which one",
		"ld: cannot find -lfoo\nexit status 1":       " 0 ld: cannot find -lfoo",
		syntaxError:                                  "main.py 2 SyntaxError: '(' was never closed",
	} {
		attempts := map[string][]reprotest.Attempt{"default": {{Output: output, BuildFails: true}}}
		m, _ := FirstFault(reprotest.Script{Repro: code, Attempts: attempts}.Record(t))
		if got := fmt.Sprint(m.File, " ", m.Line, " ", m.Text); got != want {
			t.Errorf("%q gave %q", output, got)
		}
	}
	for output, want := range map[string]bool{
		syntaxError: true, "  File \"main.py\", line 2, in <module>\n    eval(b)\nSyntaxError: invalid syntax\n": false,
	} {
		attempts := map[string][]reprotest.Attempt{"default": {{Output: output, End: repro.End{Exit: 1}}}}
		if _, found := FirstFault(reprotest.Script{Repro: code, Attempts: attempts}.Record(t)); found != want {
			t.Errorf("a program that printed %q has a fault: %t", output, found)
		}
	}
}
