package cuda

import (
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestAToolkitSuitsTheDriverTheGPUAndTheCompiler(t *testing.T) {
	for _, c := range []struct {
		driver, capability string
		gcc                int
		want               string
	}{
		{driver: "580.1", capability: "9.0", gcc: 14, want: "12.8.*|12.9.*|13.0.*"},
		{driver: "580.1", capability: "7.0", gcc: 14, want: "12.8.*|12.9.*"},
		{driver: "570.1", capability: "12.0", gcc: 12, want: "12.8.*"},
		{driver: "530.1", capability: "8.6", gcc: 13, want: "12.0.*|12.1.* gxx"},
		{driver: "525.1", capability: "8.6", want: "12.0.* gxx"},
		{driver: "470.1", capability: "8.6", gcc: 11},
		{driver: "560.1", capability: "12.0", gcc: 11},
	} {
		machine := repro.Machine{GPU: "Card", Driver: c.driver, Capability: c.capability}
		specs, _ := ToolkitRequest{Repro: reprotest.Load(t, "run = 'x'"), Machine: machine, GCC: c.gcc}.Specs()
		got := ""
		for _, spec := range specs {
			if err := pkgspec.Conda.Check(spec); err != nil {
				t.Errorf("%s %v", spec, err)
			}
			if versions, found := strings.CutPrefix(spec, "cuda-version "); found || spec == "gxx" {
				got += " " + versions
			}
		}
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%+v got %q", c, specs)
		}
	}
}

func TestAToolkitHasTheLibrariesThatAReproNeedsLinksOrIncludes(t *testing.T) {
	r, err := repro.Load(repro.Files{
		repro.ManifestName: []byte("needs = ['lib:nvblas', 'cmd:cuobjdump']\nbuild = 'nvcc main.cu -lcufftw'"),
		"main.cu":          []byte("#include <curand_kernel.h>\n// cusparse is not used"),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"cuda-cuobjdump", "libcublas-dev", "libcufft-dev", "libcurand-dev"}
	if got := (ToolkitRequest{Repro: r, Needs: r.Needs}).pieces(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
