package runner

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
)

func TestNeedsAreProbedWhereCommandsRun(t *testing.T) {
	dir := t.TempDir()
	writeFile(dir+"/hidden/hidden-tool", "#!/bin/sh")
	writeFile(dir+"/shown/bin/shown-tool", "#!/bin/sh")
	t.Setenv("PATH", dir+"/hidden:"+os.Getenv("PATH"))
	r := sandboxed(t, Options{Expose: []string{dir + "/shown"}})
	job := jobOf(`run = "true"
		needs = ["cmd:shown-tool", "cmd:hidden-tool", "cmd:later", "lib:m", "lib:nowhere",
			"python:no.such", "gpus>=999"]`)
	want := []repro.Need{"cmd:hidden-tool", "cmd:later", "lib:nowhere", "python:no.such", "gpus>=999"}
	got := record(t, r, job)
	got.wantVerdict(t, repro.Unsupported)
	if !slices.Equal(got.Finish.Lacks, want) || len(got.Steps) > 0 {
		t.Errorf("lacks %v after %d steps", got.Finish.Lacks, len(got.Steps))
	}
	writeFile(dir+"/shown/bin/later", "#!/bin/sh")
	os.Remove(dir + "/shown/bin/shown-tool")
	lacks := must(r.Lacks(t.Context(), job))
	if slices.Contains(lacks, "cmd:later") || !slices.Contains(lacks, "cmd:shown-tool") {
		t.Errorf("after the change it lacks %v", lacks)
	}
}

func TestAPythonModuleIsFoundUntilItIsRemoved(t *testing.T) {
	if _, err := exec.LookPath("/usr/bin/python3"); err != nil {
		t.Skip("there is no system Python")
	}
	packages := t.TempDir()
	module := writeFile(packages+"/own.py", "")
	t.Setenv("PYTHONPATH", packages)
	r := newRunner(t, Options{Expose: []string{packages}})
	job := jobOf("run = 'true'\nneeds = ['python:os.path', 'python:own']")
	if lacks := must(r.Lacks(t.Context(), job)); len(lacks) > 0 {
		t.Errorf("lacks %v", lacks)
	}
	os.Remove(module)
	if lacks := must(r.Lacks(t.Context(), job)); !slices.Equal(lacks, []repro.Need{"python:own"}) {
		t.Errorf("after the removal it lacks %v", lacks)
	}
}

func TestSeatsKeepToTheGPUsThatTheOwnerLends(t *testing.T) {
	pretendGPUs(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "2,1")
	r := newRunner(t, Options{})
	seats := slices.DeleteFunc(r.Seats(), func(s Seat) bool { return s.Machine.Toolkit != "12.4.1" })
	if len(seats) != 2 || seats[0].GPU != 2 || seats[1].GPU != 1 {
		t.Fatalf("the seats are %+v", seats)
	}
	m := seats[0].Machine
	if m.GPU != "Test Card" || m.Driver != "550.1" || m.Capability != "8.6" || m.GPUMemory != 8<<30 || m.GPUs != 2 {
		t.Errorf("the machine is %+v", m)
	}
	if inUse := r.GPUsInUse(t.Context()); !maps.Equal(inUse, map[int]bool{1: true, 2: false}) {
		t.Errorf("in use: %v", inUse)
	}
	for needs, want := range map[string]string{"'cuda'": "1", "'gpus>=2'": "1\n2"} {
		job := jobOf("run = 'echo $CUDA_VISIBLE_DEVICES | tr , \"\\n\" | cut -c12'\n" +
			"trace = false\nneeds = [" + needs + "]")
		job.Seat = seats[1].ID
		got := record(t, r, job)
		got.wantOutput(t, want)
		if !*got.Start.Machine.GPUShared {
			t.Error("the other work on the GPU is not recorded")
		}
	}
	if _, err := New(t.Context(), Options{GPUs: []int{0}}); err == nil {
		t.Error("a GPU that CUDA_VISIBLE_DEVICES hides was lent")
	}
	if only := newRunner(t, Options{GPUs: []int{1}}).Seats()[0]; only.GPU != 1 || only.Machine.GPUs != 1 {
		t.Errorf("the seat is %+v", only)
	}
}

func TestAnUnhealthyGPUGivesNoVerdict(t *testing.T) {
	writeFile(pretendGPUs(t)+"/bin/gpurepro-cuprobe", `#!/bin/sh
		echo '{"gpus": [{"uuid": "GPU-00000000-1111-2222-3333-444444444444", "name": "Test Card",
			"problem": "it fell off the bus"}]}'`)
	r := newRunner(t, Options{})
	got := record(t, r, jobOf("needs = ['cuda']\nrun = 'exit 1'\nsymptom = { exit = 1 }"))
	if got.Finish.State != repro.Errored || !strings.Contains(got.Finish.Reason, "fell off") ||
		r.Seats()[0].Problem == "" || r.CheckGPU(t.Context(), 0) == nil {
		t.Errorf("got %+v on %+v", got.Finish, r.Seats())
	}
}

func TestARunNeverStartsOnFewerGPUsThanItNeeds(t *testing.T) {
	writeFile(pretendGPUs(t)+"/bin/gpurepro-cuprobe", `#!/bin/sh
		echo '{"gpus": [{"uuid": "GPU-00000000-1111-2222-3333-444444444444", "name": "Test Card"},
			{"uuid": "GPU-00000001-1111-2222-3333-444444444444", "name": "Test Card",
			"problem": "it fell off the bus"}]}'`)
	got := record(t, newRunner(t, Options{}), jobOf("needs = ['gpus>=2']\nrun = 'exit 1'\nsymptom = { exit = 1 }"))
	if got.Finish.State != repro.Errored || !strings.Contains(got.Finish.Reason, "1 of the 2 GPUs") {
		t.Errorf("got %+v", got.Result())
	}
}
