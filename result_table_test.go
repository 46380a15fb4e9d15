package main

import (
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
)

func TestTheTableHasWarningsEndingsRatiosAndLastErrors(t *testing.T) {
	for want, script := range map[string]reprotest.Script{
		"up to 45% of attempts.\nWarning: default printed “FAILED":            reprotest.NearMiss(t),
		"Endings: 3× SIGABRT, 2× SIGSEGV, 1× timeout, 1× exit 0":              reprotest.Race(t),
		"Stack of default: It hangs in spin at main.cu:2.\n  GPU thread":      reprotest.GPUHang(t),
		"double free or corruption":                                           reprotest.Race(t),
		"Ratio: 4.00× old (attempts 3.90 to 4.10; 95% interval 3.76 to 4.26)": reprotest.Slowdown(t),
	} {
		var table strings.Builder
		printResult(&table, script.Record(t).Result())
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in:\n%s", want, table.String())
		}
	}
}
