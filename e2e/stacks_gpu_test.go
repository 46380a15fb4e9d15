package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

var stacksData = flag.String("stacks.data", "", "a folder in which TestStacksOnAGPU leaves its runs, for serve --data")

func TestStacksOnAGPU(t *testing.T) {
	flags := gpuAgentFlags(t, "--share-gpu")
	data := *stacksData
	if data == "" {
		data = t.TempDir()
	}
	fleet := testbed.StartServerIn(t, data, "--local-agent=false")
	for i := range 4 {
		fleet.StartAgent(fmt.Sprint("gpu-", i), flags...)
	}
	const host, device, python = repro.HostStack, repro.DeviceStack, repro.PythonStack
	for folder, want := range map[string]struct {
		kinds         []repro.StackKind // that must be at a line that ends in "here"
		kernel, where string
	}{
		"host-crash":   {kinds: []repro.StackKind{host}},
		"host-hang":    {kinds: []repro.StackKind{host}},
		"python-crash": {kinds: []repro.StackKind{python}},
		"exception":    {kinds: []repro.StackKind{device}, kernel: "fill", where: "(2,0,0)(5,0,0)"},
		"wild-store":   {kinds: []repro.StackKind{device}, kernel: "scribble", where: "(0,0,0)(0,0,0)"},
		"triton":       {kinds: []repro.StackKind{device}, kernel: "scatter"},
		"spin":         {kinds: []repro.StackKind{device, host}, kernel: "spin"},
	} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			if _, err := pyTorchFolders(); err != nil && folder == "triton" {
				t.Skip("PyTorch is not installed")
			}
			server := fleet.In(t)
			files := check(repro.DefaultLimits().ReadFolder(os.DirFS(testbed.Path(t, "e2e/testdata/stacks/"+folder))))
			run := server.Await(server.SubmitFiles(files).Runs[0].ID)
			t.Logf("/r/%s %q\n%+v", run.Report, run.Notes, run.Stacks)
			if run.Verdict != repro.Reproduced || len(run.Stacks) == 0 {
				t.Fatalf("the run is %s: %s\n%s", run.Verdict, run.Reason, server.Log(run.ID))
			}
			for _, kind := range want.kinds {
				right := func(s repro.Stack) bool { return s.Kind == kind && isAtMarkedLine(s, files) }
				if !slices.ContainsFunc(run.Stacks, right) {
					t.Errorf("no %s stack is at the marked line", kind)
				}
			}
			first, hangs := run.Stacks[0], folder == "spin" || folder == "host-hang"
			misplaced := want.where != "" && first.Block+first.Thread != want.where
			if first.Kernel != want.kernel || misplaced || (first.Fault == "") != hangs {
				t.Errorf("the first stack is %+v", first)
			}
		})
	}
}

func TestInstalledToolsReadAKernelOnAGPU(t *testing.T) {
	gpuAgentFlags(t) // which skips the test on a machine with no GPU
	packagetest.NeedMicromamba(t)
	var own []string
	for _, tool := range []string{"cuda-gdb", "compute-sanitizer"} {
		if path, err := exec.LookPath(tool); err == nil {
			own = append(own, check(filepath.EvalSymlinks(path)))
		}
	}
	for name, kernel := range map[string]string{"exception": "fill", "wild-store": "scribble", "spin": "spin"} {
		t.Run(name, func(t *testing.T) {
			folder := testbed.Path(t, "e2e/testdata/stacks/"+name)
			result := runHiding(t, own, folder)
			t.Logf("%+v", result.Stacks)
			files := check(repro.DefaultLimits().ReadFolder(os.DirFS(folder)))
			if len(result.Stacks) == 0 || result.Stacks[0].Kernel != kernel || !isAtMarkedLine(result.Stacks[0], files) {
				t.Error("the first stack is not at the kernel's marked line")
			}
		})
	}
}

// isAtMarkedLine looks at the innermost frame that is in one of the files.
func isAtMarkedLine(s repro.Stack, files repro.Files) bool {
	for _, f := range s.Frames {
		if source, found := files[f.File]; found && f.Line > 0 && f.Library == "" {
			return strings.HasSuffix(strings.Split(string(source), "\n")[f.Line-1], " here")
		}
	}
	return false
}
