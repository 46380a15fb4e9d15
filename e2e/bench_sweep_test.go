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

// A sweepWork is a repro with the versions to sweep. Its bug shows in none of them, so nothing is run again.
type sweepWork struct {
	name, folder    string
	swept, versions string
	// By hand, each version is installed at $prefix with the other packages, and then the commands run.
	otherPackages, commands string
}

func sweepWorks(b *testing.B) []sweepWork {
	const toolkit = `packages = ["cuda-nvcc-impl", "cuda-cudart-dev"]
		symptom.build_error = "internal compiler error"
		`
	const header = "#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP\n" +
		"#include <thrust/execution_policy.h>\nint main() { return 0; }\n"
	const sort = "#include <thrust/device_vector.h>\n#include <thrust/sort.h>\n" +
		"void sort(thrust::device_vector<int> &v) { thrust::sort(v.begin(), v.end()); }\n"
	starter := string(check(os.ReadFile(testbed.Path(b, "web/internal/starter/opencl/main.c"))))
	driver := sweepWork{
		name: "driver", swept: "pocl", versions: "3.1,5.0,6.0,7.1",
		folder: folderOf(b, "main.c", starter, repro.ManifestName, `needs = ["opencl"]
			packages = ["pocl"]
			trace = false
			build = "cc main.c -o main -lOpenCL"
			run = "./main int"
			symptom.crash = true`),
		commands: `export OCL_ICD_VENDORS="$prefix/etc/OpenCL/vendors"
			cc main.c -o "$WORK/main" -lOpenCL
			"$WORK/main" int`,
	}
	// A sweep gives each driver its self-test, which the plain loop does not.
	tested, gpu := driver, testbed.Path(b, "runner/internal/gpu")
	tested.name += "-tested-by-hand"
	tested.commands += `
		cc -I'` + gpu + `' '` + gpu + `/opencl/selftest/selftest.c' -o "$WORK/selftest" -ldl
		"$WORK/selftest"`
	return []sweepWork{driver, tested, {
		name: "short-builds", swept: "cuda-version", versions: "12.4,12.6,12.8,12.9",
		folder: folderOf(b, "main.cpp", header, repro.ManifestName, toolkit+`case = [
			{ name = "as-cpp", build = "nvcc -c main.cpp" },
			{ name = "as-cu", role = "control", build = "nvcc -x cu -c main.cpp" }]`),
		otherPackages: "cuda-nvcc-impl cuda-cudart-dev",
		commands: `PATH="$prefix/bin:$PATH" nvcc -c main.cpp -o "$WORK/main.o"
			PATH="$prefix/bin:$PATH" nvcc -x cu -c main.cpp -o "$WORK/main.o"`,
	}, {
		name: "long-build", swept: "cuda-version", versions: "12.6,12.9,13.0,13.1",
		folder:        folderOf(b, "main.cu", sort, repro.ManifestName, toolkit+`build = "nvcc -c main.cu"`),
		otherPackages: "cuda-nvcc-impl cuda-cudart-dev",
		commands:      `PATH="$prefix/bin:$PATH" nvcc -c main.cu -o "$WORK/main.o"`,
	}}
}

func BenchmarkSweep(b *testing.B) {
	packagetest.NeedMicromamba(b)
	for _, work := range sweepWorks(b) {
		b.Run(work.name+"/direct", func(b *testing.B) { compareSweep(b, work, 3, nil) })
		b.Run(work.name+"/100Mbit", func(b *testing.B) { compareSweep(b, work, 1, startSlowLink(b, 100e6)) })
	}
}

// compareSweep times a sweep beside a shell loop. Each starts with no index or package in any cache.
func compareSweep(b *testing.B, work sweepWork, rounds int, link []string) {
	loop := `set -e
		for version in ` + strings.ReplaceAll(work.versions, ",", " ") + `; do
			prefix=$WORK/$version
			micromamba create -qy -p "$prefix" -c conda-forge --override-channels ` +
		work.swept + `=$version ` + work.otherPackages + "\n" + work.commands + "\ndone"
	binary := testbed.Binary(b)
	cold := func(name string, args ...string) time.Duration {
		scratch := b.TempDir()
		defer os.RemoveAll(scratch)
		inScratch := func(cmd *exec.Cmd) *exec.Cmd {
			cmd.Dir = work.folder
			cmd.Env = append(append(cmd.Env, link...), "WORK="+scratch, "XDG_CACHE_HOME="+scratch+"/cache",
				"CONDA_PKGS_DIRS="+scratch+"/downloads", "MAMBA_ROOT_PREFIX="+scratch+"/mamba")
			return cmd
		}
		if name == binary { // A machine tests its own drivers once, which an agent does before it takes any work.
			invoke(b, inScratch(command(b, binary, "doctor")))
		}
		return testbed.Time(func() {
			if got := invoke(b, inScratch(command(b, name, args...))); got.status != 0 {
				b.Fatal(got)
			}
		})
	}
	testbed.Compare(b, rounds, func() time.Duration {
		return cold(binary, "sweep", work.folder, "--package", work.swept, "--versions", work.versions)
	}, func() time.Duration { return cold("sh", "-c", loop) })
}
