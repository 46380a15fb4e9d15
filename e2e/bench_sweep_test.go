package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// BenchmarkSweep starts each side with empty caches. The bug shows in no version, so nothing is run again.
func BenchmarkSweep(b *testing.B) {
	packagetest.NeedMicromamba(b)
	starter := func(file string) string {
		return string(check(os.ReadFile(testbed.Path(b, "web/internal/starter/"+file))))
	}
	b.Run("driver", func(b *testing.B) {
		folder := folderOf(b, "main.c", starter("opencl/main.c"), repro.ManifestName, `needs = ["opencl"]
			packages = ["pocl"]
			trace = false
			build = "cc main.c -o main -lOpenCL"
			run = "./main int"
			symptom.crash = true`)
		compareSweep(b, folder, "pocl", "3.1,5.0,6.0,7.1", "", `cc main.c -o "$WORK/main" -lOpenCL
			OCL_ICD_VENDORS="$prefix/etc/OpenCL/vendors" "$WORK/main" int`)
	})
	b.Run("compiler", func(b *testing.B) {
		const source = "#include <thrust/device_vector.h>\n#include <thrust/sort.h>\n" +
			"void sort(thrust::device_vector<int> &v) { thrust::sort(v.begin(), v.end()); }\n"
		folder := folderOf(b, "main.cu", source, repro.ManifestName, `packages = ["cuda-nvcc-impl", "cuda-cudart-dev"]
			build = "nvcc -c main.cu"
			symptom.build_error = "internal compiler error"`)
		compareSweep(b, folder, "cuda-version", "12.6,12.9,13.0,13.1", "cuda-nvcc-impl cuda-cudart-dev",
			`PATH="$prefix/bin:$PATH" nvcc -c main.cu -o "$WORK/main.o"`)
	})
}

// compareSweep times a sweep beside a loop that installs each version at $prefix, and then runs the commands.
func compareSweep(b *testing.B, folder, swept, versions, otherPackages, commands string) {
	loop := `set -e
		for version in ` + strings.ReplaceAll(versions, ",", " ") + `; do
			prefix=$WORK/$version
			micromamba create -qy -p "$prefix" -c conda-forge --override-channels ` +
		swept + `=$version ` + otherPackages + "\n" + commands + "\ndone"
	cold := func(cmd *exec.Cmd) time.Duration {
		work := b.TempDir()
		defer os.RemoveAll(work)
		cmd.Dir = folder
		cmd.Env = append(cmd.Env, "WORK="+work, "XDG_CACHE_HOME="+work+"/cache", "CONDA_PKGS_DIRS="+work+"/downloads",
			"MAMBA_ROOT_PREFIX="+work+"/mamba")
		return testbed.Time(func() {
			if got := invoke(b, cmd); got.status != 0 {
				b.Fatal(got)
			}
		})
	}
	binary := testbed.Binary(b)
	testbed.Compare(b, 1, func() time.Duration {
		return cold(command(b, binary, "sweep", folder, "--package", swept, "--versions", versions))
	}, func() time.Duration { return cold(command(b, "sh", "-c", loop)) })
}
