package packagetest

import (
	"runtime"

	"gpurepro/internal/pkgspec"
)

// PassSelfTest is a part of a script that stands in for nvcc. It builds a self-test that passes with no GPU.
const PassSelfTest = `if [ "$2" = toolkit.cu ]; then
  printf '#!/bin/sh\necho "passed\tgpu\tNVIDIA\tTest Card\t\t"' >selftest
  exec chmod +x selftest
fi`

// AddToolkits adds packages with the names of CUDA's. Each version's nvcc only says what it is. There is no CUPTI.
func (m *Mirror) AddToolkits(versions ...string) {
	target := "targets/" + map[string]string{"amd64": "x86_64", "arm64": "sbsa"}[runtime.GOARCH] + "-linux/"
	for _, version := range versions {
		release := pkgspec.Minor(version)
		m.Add(
			Package{Name: "cuda-version", Version: release},
			Package{Name: "cuda-nvcc-impl", Version: version, Depends: []string{"cuda-nvcc-tools " + version}},
			Package{
				Name: "cuda-nvcc-tools", Version: version, Depends: []string{"cuda-version " + release + ".*"},
				Files: map[string]string{
					"bin/nvcc": "#!/bin/sh\n" + PassSelfTest + "\necho V" + version,

					target + "include/cuda.h": "", target + "lib/libcudart.so": "",
				},
			},
		)
	}
	for _, name := range []string{"cuda-cudart-dev", "cuda-cudart-static", "cuda-driver-dev", "gxx"} {
		m.Add(Package{Name: name, Version: "1"})
	}
}
