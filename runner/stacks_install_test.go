package runner

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/stacks"
)

// driverOnly has a driver for CUDA 12.4 and before, and none of the tools that read kernels.
func driverOnly(t *testing.T) {
	if _, err := exec.LookPath("cuda-gdb"); err == nil {
		t.Skip("this machine has cuda-gdb")
	}
	path := os.Getenv("PATH")
	t.Setenv("PATH", pretendGPUs(t)+"/bin:"+path)
}

func TestAGPUsDebuggerIsInstalledForItsDriverWithConsent(t *testing.T) {
	mirror := packagetest.NewMirror(t)
	for _, release := range []string{"12.2", "12.4", "13.0"} {
		const account = `@@ focus\nblock (0,0,0), thread (0,0,0)\n@@ device\n#0  read_by_%s () at main.py:1\n`
		mirror.Add(packagetest.Package{Name: "cuda-version", Version: release}, packagetest.Package{
			Name: "cuda-gdb", Version: release, Depends: []string{"cuda-version " + release + ".*"},
			Files: map[string]string{"bin/cuda-gdb": "#!/bin/sh\nprintf '" + account + "' " + release},
		})
	}
	driverOnly(t)
	job := jobOf(`run = 'touch "$CUDA_COREDUMP_FILE"; echo an illegal memory access'
		trace = false
		symptom.output = 'illegal'`, "main.py", "")

	got := record(t, sandboxed(t, installing(t)), job)
	if found := got.Result().Stacks; len(found) != 1 || found[0].Kernel != "read_by_12.4" || len(got.Locks()) > 0 {
		t.Errorf("the stacks are %+v, the locks %v, and the notes %q", found, got.Locks(), got.Notes)
	}
	got = record(t, sandboxed(t, Options{}), job)
	if !strings.Contains(fmt.Sprint(got.Notes), "could not install cuda-gdb or compute-sanitizer: its owner has not") {
		t.Errorf("with no consent, the notes are %q", got.Notes)
	}
}

func TestTheRealToolsForStacksRunWhereTheyAreShown(t *testing.T) {
	driverOnly(t)
	r := withRealPackages(t)
	for program, c := range map[string]struct{ script, want string }{
		"gdb":               {script: `safely gdb -batch -ex 'python import json; print(json)'`, want: toolsDir},
		"cuda-gdb":          {script: `safely cuda-gdb -batch -ex 'help cuda'`, want: "cuda kernel"},
		"compute-sanitizer": {script: "compute-sanitizer --version", want: "NVIDIA"},
	} {
		s := stackSearch{run: &run{runner: r, placement: placement{seat: r.seats[0]}}}
		specs := []string{program}
		if program != "gdb" {
			specs = s.gpuStacks().Packages(program, s.seat.Machine)
		}
		if err := s.install(t.Context(), program, specs); err != nil {
			t.Fatal(err)
		}
		defer s.tools[0].env.Close()
		env := r.bareEnvironment(nil, gpu.Toolkit{}, nil)
		env.installed = &packages.Environment{Mount: s.toolMounts()[0]}
		env.variables["PATH"] = s.withTools(nil)["PATH"] + ":" + env.variables["PATH"] // before the machine's gdb
		script := s.gpuStacks().Under(stacks.Recipe{Script: c.script}, "")
		output, err := r.runHelper(t.Context(), helperCommand{script: script, env: env})
		if err != nil || !strings.Contains(output, c.want) {
			t.Errorf("%s printed %q: %v", program, output, err)
		}
	}
}
