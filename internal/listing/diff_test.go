package listing

import (
	"strings"
	"testing"

	"gpurepro/repro"
)

func kernel(name, program, instructions string) Kernel {
	k := Kernel{Kernel: repro.Kernel{Name: name, Program: program}}
	for i, text := range strings.Split(instructions, "|") {
		k.SASS = append(k.SASS, Line{Text: text, Address: name + program, Place: Place{File: name, Line: i}})
	}
	return k
}

func TestADiffShowsOnlyWhatChangedInTheInstructions(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{a: "A|CALL _ZN9_GLOBAL__N__1f", b: "A|CALL _ZN9_GLOBAL__N__2f"},
		{a: "BRA .L_x_0", b: "NOP|BRA .L_x_1", want: "+NOP  BRA .L_x_0"},
		{a: "BRA .L_x_0", b: "BRA .L_x_1", want: "-BRA .L_x_0 +BRA .L_x_1"},
		{a: "1|2|3|4|5|X|6|7|8|9|0", b: "1|2|3|4|5|6|7|8|9|0", want: "@@  2  3  4  5 -X  6  7  8  9 @@"},
	} {
		a, b := Listing{Kernels: []Kernel{kernel("k", "a", c.a)}}, Listing{Kernels: []Kernel{kernel("k", "b", c.b)}}
		got := ""
		if lines := strings.SplitN(strings.TrimSpace(DiffText(a, b, SASS)), "\n", 3); len(lines) == 3 {
			got = strings.NewReplacer("     ", " ", "    ", "", "\n", " ").Replace(lines[2])
		}
		if got != c.want {
			t.Errorf("%q and %q differ by %q, want %q", c.a, c.b, got, c.want)
		}
	}
}

func TestKernelsArePairedWithTheirClosestNamesakes(t *testing.T) {
	a := Listing{Kernels: []Kernel{kernel("f<1>()", "p", ""), kernel("f<2>()", "p", ""), kernel("g()", "p", "")}}
	b := Listing{Kernels: []Kernel{kernel("f<2>()", "q", ""), kernel("h()", "q", ""), kernel("f<3>()", "q", "")}}
	pairs := Pairs(a, b)
	if len(pairs) != 4 || pairs[0].B.Name != "f<3>()" || pairs[1].B.Name != "f<2>()" || pairs[2].B != nil ||
		pairs[3].A != nil {
		t.Errorf("got %+v", pairs)
	}
}

func TestACaseHasTheKernelsOfTheProgramThatItRuns(t *testing.T) {
	all := Listing{Kernels: []Kernel{kernel("k", "out/bug", ""), kernel("k", "bug2", ""), kernel("k", "libk.so.1", "")}}
	for command, want := range map[string]string{
		"X=1 ./out/bug 3": "out/bug libk.so.1 ", "./bug2;": "bug2 libk.so.1 ", "sh run.sh": "out/bug bug2 libk.so.1 ",
	} {
		got := ""
		for _, k := range all.RunBy(command).Kernels {
			got += k.Program + " "
		}
		if got != want {
			t.Errorf("%q runs %q, want %q", command, got, want)
		}
	}
}
