package propose_test

import (
	"regexp"
	"strings"
	"testing"

	"gpurepro/internal/pattern"
	"gpurepro/internal/propose"
)

func allLoosened(line propose.Line) string {
	replaced := map[int]string{}
	for i, f := range line.Figures {
		replaced[i], _ = f.Loosened()
	}
	return line.Pattern(replaced)
}

func TestALoosenedFigureMatchesOthersButNotAHealthyZero(t *testing.T) {
	for _, c := range []struct{ picked, again, other string }{
		{picked: "FAILED after  46.8 ms", again: "FAILED after 0.0 ms", other: "passed after 46.8 ms"},
		{picked: "errors: 7", again: "errors: 120", other: "errors: 0"},
		{picked: "7 errors", again: " 20 errors", other: "0 errors"},
		{picked: "diff=-1.5e-03.", again: "diff=0.02.", other: "diff=0.0e+01."},
		{picked: "got 0xdead on sm_90", again: "got 0x00f0 on sm_90", other: "got 0x0000 on sm_90"},
		{picked: "got 1 on sm_90", again: "got 2 on sm_90", other: "got 1 on sm_900"},
		{picked: "sum=-nan", again: "sum=inf", other: "sum=3"},
	} {
		found := regexp.MustCompile(allLoosened(propose.SplitLine(c.picked)))
		if !found.MatchString(c.picked) || !found.MatchString(c.again) || found.MatchString(c.other) {
			t.Errorf("%q gave /%s/", c.picked, found)
		}
	}
}

func TestTimesAreKnownByTheirUnitsAndLabels(t *testing.T) {
	for line, want := range map[string]bool{
		"after 246.8 ms": true, "3us": true, "1.5 s": true, "elapsed: 9": true, "gpu_ms=4": true, "80 GB/s": true,
		"5 samples": false, "items=5": false, "status 2": false, "3 mismatches": false,
	} {
		if got := propose.SplitLine(line).Figures[0].IsTime(); got != want {
			t.Errorf("%q is a time: %t", line, got)
		}
	}
}

func TestThePatternOfALongLineIsValidAndMatchesIt(t *testing.T) {
	for _, piece := range []string{"1.5,", "(1)", "*", "é9 ", "0x1 ", "1-", "\x01 2"} {
		line := strings.Repeat(piece, 400)
		text := allLoosened(propose.SplitLine(line))
		if err := pattern.Check(text, 0); err != nil || !regexp.MustCompile(text).MatchString(line) {
			t.Errorf("a line of %q gave /%s/ and %v", piece, text, err)
		}
	}
}
