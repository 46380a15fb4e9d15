package propose_test

import (
	"slices"
	"testing"

	"gpurepro/internal/propose"
	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

const hipSource = "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n"

func TestHIPCodeIsBuiltWithHipcc(t *testing.T) {
	if name := propose.NewReader().Name([]byte(hipSource)); name != "main.hip" {
		t.Errorf("pasted code is named %s", name)
	}
	for _, c := range []struct {
		files []string
		build string
		needs []repro.Need
	}{
		{files: []string{"a.hip", hipSource}, build: "hipcc a.hip -o main", needs: []repro.Need{"hip"}},
		{files: []string{"a.cu", hipSource}, build: "hipcc a.cu -o main", needs: []repro.Need{"hip"}},
		{
			files: []string{"a.cpp", "// hipcc -O2 --offload-arch=gfx90a a.cpp\n#include <rocblas/rocblas.h>\n" + hipSource},
			build: "hipcc -O2 a.cpp -o main -lrocblas", needs: []repro.Need{"hip", "lib:rocblas"},
		},
		{
			files: []string{"a.hip", "// hipcc --offload-arch=gfx90a -c a.hip\n__global__ void k() {}\n"},
			build: "hipcc -c --offload-arch=gfx90a a.hip", needs: []repro.Need{"cmd:hipcc"},
		},
		{
			files: []string{"a.cu", "// nvcc a.cu\n#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\nint main() {}\n"},
			build: "nvcc -arch=native a.cu -o main", needs: []repro.Need{"cuda"},
		},
		{
			files: []string{"a.cpp", hipSource, "Makefile", "a: a.cpp\n\thipcc a.cpp -o a\n"},
			build: "make", needs: []repro.Need{"cmd:make", "hip"},
		},
	} {
		manifest, _ := propose.Manifest(reprotest.Files(c.files...))
		got := reprotest.Load(t, string(manifest))
		if got.Cases[0].Build != c.build || !slices.Equal(got.Needs, c.needs) {
			t.Errorf("for %q it proposes:\n%s", c.files, manifest)
		}
	}
}
