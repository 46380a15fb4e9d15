package compare

import (
	"fmt"
	"testing"

	"gpurepro/repro"
)

func TestAPackageThatOnlyOneLockHasIsADifference(t *testing.T) {
	locked := func(name, version string) Side {
		lock := repro.Lock{Conda: []repro.Pin{{Name: name, Version: version}, {Name: "zlib", Version: "1.3"}}}
		return Side{Record: &repro.Record{Steps: []*repro.Step{{End: &repro.End{Lock: &lock}}}}}
	}
	older, newer := locked("libllvm14", "14.0.6"), locked("libllvm15", "15.0.7")
	const want = "[{libllvm14 14.0.6 not installed} {libllvm15 not installed 15.0.7}]"
	if got := fmt.Sprint(software(older, newer)); got != want {
		t.Errorf("got %s", got)
	}
	if got := software(older, Side{Record: &repro.Record{}}); len(got) > 0 {
		t.Errorf("beside a run on the machine's own software, got %v", got)
	}
}
