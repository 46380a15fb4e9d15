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
	const versions, build = "3.1,5.0,6.0,7.1", "cc main.c -o main -lOpenCL"
	source := check(os.ReadFile(testbed.Path(b, "web/internal/starter/opencl/main.c")))
	folder := folderOf(b, "main.c", string(source), repro.ManifestName, `needs = ["opencl"]
packages = ["pocl"]
trace = false
build = "`+build+`"
run = "./main int"
symptom.crash = true`)
	loop := `set -e
for version in ` + strings.ReplaceAll(versions, ",", " ") + `; do
  micromamba create -qy -p "$WORK/$version" -c conda-forge --override-channels "pocl=$version"
  ` + strings.Replace(build, "-o main", `-o "$WORK/main"`, 1) + `
  OCL_ICD_VENDORS="$WORK/$version/etc/OpenCL/vendors" "$WORK/main" int
done`
	cold := func(cmd *exec.Cmd) time.Duration {
		work := b.TempDir()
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
		return cold(command(b, binary, "sweep", folder, "--package", "pocl", "--versions", versions))
	}, func() time.Duration { return cold(command(b, "sh", "-c", loop)) })
}
