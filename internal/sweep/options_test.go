package sweep

import (
	"strings"
	"testing"

	"gpurepro/repro"
)

func TestTheLikeliestOptionComesFirst(t *testing.T) {
	const (
		size    = "params.size = { default = 4, min = 1, max = 8 }\n"
		control = "[[case]]\nname = 'new'\n[[case]]\nname = 'old'\nrole = 'control'\n"
	)
	pocl := &repro.Machine{OpenCL: []string{"Portable Computing Language (PoCL 3.1)"}}
	for _, c := range []struct {
		manifest string
		machine  *repro.Machine
		want     string
	}{
		{manifest: "needs = ['opencl']\npackages = ['zlib', 'pocl=5.0']\n" + size, machine: pocl, want: "pocl zlib size"},
		{manifest: "needs = ['opencl']\n" + size, machine: pocl, want: "pocl size"},
		{manifest: "needs = ['opencl']\n" + size, machine: &repro.Machine{OpenCL: []string{"NVIDIA"}}, want: "size"},
		{manifest: "needs = ['cuda>=12']\n" + size, want: "cuda size"},
		{manifest: "needs = ['nvidia']\npackages = ['python=3.11']\npip = ['torch']\n", want: "torch python"},
		{manifest: "pip = ['scipy==1.14', 'NumPy>=2']\n" + control + "pip = ['numpy<2']\n", want: "numpy scipy"},
		{manifest: "[[case]]\nname = 'own'\npip = ['numpy<2']\n", want: ""},
	} {
		r, err := repro.Load(repro.Files{repro.ManifestName: []byte("run = 'x'\nsymptom.exit = 1\n" + c.manifest)})
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, option := range Options(r, nil, c.machine) {
			names = append(names, option.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("got %q, want %q, for\n%s", got, c.want, c.manifest)
		}
	}
}
