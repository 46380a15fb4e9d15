package packages

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
)

// realInstaller uses the real conda-forge and PyPI, from which these tests take about 200 MB.
func realInstaller(t *testing.T) *Installer {
	if os.Getenv("CI") == "" && os.Getenv("GPUREPRO_TEST_NETWORK") == "" {
		t.Skip("this downloads packages; set GPUREPRO_TEST_NETWORK=1")
	}
	packagetest.NeedMicromamba(t)
	return newInstaller(t, Config{})
}

func byHand(t testing.TB, script string) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func TestAnOldNumPyInstallsWithMicromambaAlone(t *testing.T) {
	in := realInstaller(t)
	bin := t.TempDir()
	os.Symlink(findProgram("micromamba"), filepath.Join(bin, "micromamba"))
	t.Setenv("PATH", bin)
	env := install(t, in, pip("numpy==1.26.4", "pyopencl"), nil)
	wantOutput(t, in, env, "python3 -c 'import numpy; print(numpy.__version__)'", "1.26.4")
	if tools, err := in.Check(t.Context()); err != nil || tools.UV == "" {
		t.Errorf("Check gave %+v, %v", tools, err)
	}
	const platforms = "python3 -c 'import pyopencl; print(pyopencl.get_platforms())'"
	if got := run(t, in, env, platforms); !strings.Contains(got, "Portable Computing Language") {
		t.Errorf("the wheel did not find the machine's PoCL: %s", got)
	}
}

const printPlatforms = `cat >main.c <<END
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
int main(void) {
	cl_platform_id ids[9];
	cl_uint count = 0;
	char version[999];
	clGetPlatformIDs(9, ids, &count);
	while (count--) clGetPlatformInfo(ids[count], CL_PLATFORM_VERSION, 999, version, 0), puts(version);
}
END
cc main.c -lOpenCL && ./a.out`

func TestAProgramFromTheMachinesCompilerRunsOnTheRightPoCL(t *testing.T) {
	in := realInstaller(t)
	got := run(t, in, install(t, in, conda("pocl=5.0"), nil), printPlatforms)
	if !strings.Contains(got, "PoCL 5.0") || strings.Contains(got, "\n") {
		t.Errorf("with its own PoCL, it found %s", got)
	}
	machines := run(t, in, nil, printPlatforms)
	if !strings.Contains(machines, "PoCL") {
		t.Fatalf("the machine has no PoCL: %s", machines)
	}
	wantOutput(t, in, install(t, in, conda("ocl-icd"), nil), printPlatforms, machines)
}
