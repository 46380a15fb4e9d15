package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// hiding has a command start in a mount namespace of its own, in which an empty file covers each of these.
func hiding(t *testing.T, cmd *exec.Cmd, files ...string) *exec.Cmd {
	if len(files) == 0 {
		return cmd
	}
	empty := filepath.Join(t.TempDir(), "empty")
	orFail(t, os.WriteFile(empty, nil, 0o644))
	wrapper := []string{"bwrap", "--dev-bind", "/", "/"}
	for _, file := range files {
		wrapper = append(wrapper, "--ro-bind", empty, file)
	}
	if os.Geteuid() == 0 { // Root's commands run as nobody, whom bubblewrap's namespace would lack.
		const script = `for file in $2; do mount --bind "$1" "$file" || exit 99; done; shift 2; exec "$@"`
		wrapper = []string{"sh", "-c", script, "sh", empty, strings.Join(files, " ")}
		everyone := []syscall.SysProcIDMap{{Size: 65535}}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
			UidMappings: everyone, GidMappings: everyone, GidMappingsEnableSetgroups: true,
		}
	}
	cmd.Path, cmd.Args = check(exec.LookPath(wrapper[0])), append(wrapper, cmd.Args...)
	return cmd
}

// runHiding is gpurepro run, with some files hidden.
func runHiding(t *testing.T, hidden []string, args ...string) (result repro.Result) {
	t.Helper()
	got := invoke(t, hiding(t, command(t, testbed.Binary(t), append([]string{"run", "--json"}, args...)...), hidden...))
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil || result.Machine == nil {
		t.Fatal(got)
	}
	t.Logf("%s on %s: %s %q\n%s", result.Verdict, result.Machine, result.Reason, result.Notes, got.stderr)
	return result
}

// editedStarter returns a copy of a starter, with one replacement in one of its files.
func editedStarter(t *testing.T, name, file, old, new string) (folder string) {
	folder = t.TempDir()
	orFail(t, os.CopyFS(folder, os.DirFS(testbed.Path(t, "web/internal/starter/"+name))))
	file = filepath.Join(folder, file)
	orFail(t, os.WriteFile(file, []byte(strings.Replace(string(check(os.ReadFile(file))), old, new, 1)), 0o644))
	return folder
}

// runStarter runs a starter with more needs, and with some files hidden.
func runStarter(t *testing.T, name, moreNeeds string, hidden ...string) repro.Result {
	t.Helper()
	return runHiding(t, hidden, editedStarter(t, name, repro.ManifestName, "needs = [", "needs = ["+moreNeeds))
}

func TestADriverThatGoesAwayIsNoLongerOffered(t *testing.T) {
	testbed.NeedSandbox(t)
	testbed.NeedOpenCL(t)
	if got := runStarter(t, "opencl", ""); got.Verdict != repro.Reproduced || len(got.Machine.Used) != 1 {
		t.Errorf("got %+v", got)
	}
	got := runStarter(t, "opencl", "", check(filepath.Glob("/etc/OpenCL/vendors/*.icd"))...)
	if got.Verdict != repro.Unsupported || !got.Machine.Sandboxed {
		t.Errorf("got %+v", got)
	}
}

func TestAGPUThatIsListedButDoesNotWorkSaysWhy(t *testing.T) {
	testbed.NeedSandbox(t)
	testbed.Need(t, "cc")
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.NewAgent("rig", "--accept", "approved")
	pretendGPU(t, agent)
	agent.Start()
	const cause = ": CUDA failed its self-test ("
	waiting := server.Submit("needs = ['nvidia']\nrun = 'echo wrong result'\nsymptom.output = 'wrong result'")
	server.WaitReason(waiting.Runs[0].ID, "lacks an NVIDIA GPU and its driver"+cause)

	doctor := command(t, testbed.Binary(t), "doctor")
	doctor.Env = append(doctor.Env, agent.Env...)
	if got := invoke(t, doctor); !strings.Contains(got.stdout, "lacks working CUDA"+cause) {
		t.Error(got)
	}
}

func TestDevicesOnAGPU(t *testing.T) {
	gpuAgentFlags(t) // which skips the test on a machine with no GPU
	t.Log(gpurepro(t, "doctor"))
	for _, api := range []string{"cuda", "opencl", "vulkan"} {
		t.Run(api+" runs its starter on the card", func(t *testing.T) {
			got := runStarter(t, api, "'gpu', ")
			m := got.Machine
			t.Logf("devices %+v, unusable %v, on the CPU %v", m.Devices, m.Unusable, m.CPUOnly)
			onCard := len(m.Used) == 1 && slices.Contains(m.Devices, m.Used[0]) &&
				m.Used[0].API == repro.Need(api) && m.Used[0].Kind == repro.GPUDevice && m.Used[0].Vendor == "NVIDIA"
			if got.Verdict != repro.Reproduced || !onCard || !m.Sandboxed || !strings.HasPrefix(m.String(), m.GPU) {
				t.Errorf("it used %+v, and its cases are %+v", m.Used, got.Cases)
			}
		})
	}

	t.Run("the driver alone passes, built by cc and run by Python", func(t *testing.T) {
		testbed.Need(t, "nvcc", "cc")
		nvcc := check(filepath.EvalSymlinks(check(exec.LookPath("nvcc"))))
		for _, hidden := range [][]string{{nvcc}, {nvcc, check(filepath.EvalSymlinks(check(exec.LookPath("cc"))))}} {
			folder := folderOf(t, repro.ManifestName, "needs = ['nvidia']\nrun = 'true'")
			if used := runHiding(t, hidden, folder).Machine.Used; len(used) != 1 {
				t.Errorf("without %v, it used %+v", hidden, used)
			}
		}
	})

	t.Run("OpenCL passes on the card when run by Python", func(t *testing.T) {
		testbed.Need(t, "cc")
		folder := folderOf(t, repro.ManifestName, "needs = ['opencl', 'gpu']\ntrace = false\nrun = 'true'")
		cc := check(filepath.EvalSymlinks(check(exec.LookPath("cc"))))
		if used := runHiding(t, []string{cc}, folder).Machine.Used; len(used) != 1 {
			t.Errorf("it used %+v", used)
		}
	})

	t.Run("the validation layer names a broken rule on the card", func(t *testing.T) {
		const right, wrong = "VK_BUFFER_USAGE_STORAGE_BUFFER_BIT", "VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT"
		got := runHiding(t, nil, "--diagnose", editedStarter(t, "vulkan", "main.c", right, wrong))
		if strings.Contains(strings.Join(got.Notes, ""), "validation layer is not installed") {
			t.Skip(got.Notes)
		}
		onCard := slices.ContainsFunc(got.Machine.Used, repro.Device.IsGPU)
		if !onCard || !strings.Contains(got.Conclusion, "validation layer says “VUID-VkWriteDescriptorSet") {
			t.Errorf("on %+v, the conclusion is %q, from %+v", got.Machine.Used, got.Conclusion, got.Gathered)
		}
	})

	t.Run("with the node for unified memory hidden, nvidia-smi lists a GPU that CUDA cannot use", func(t *testing.T) {
		got := runStarter(t, "cuda", "", "/dev/nvidia-uvm")
		if got.Verdict != repro.Unsupported || !strings.Contains(got.Reason, "/dev/nvidia-uvm") {
			t.Errorf("got %+v", got.Machine)
		}
	})

	nodes := slices.DeleteFunc(check(filepath.Glob("/dev/nvidia*")), func(node string) bool {
		return check(os.Stat(node)).IsDir()
	})
	for _, api := range []string{"cuda", "opencl", "vulkan"} {
		t.Run(api+" with all nodes hidden", func(t *testing.T) {
			got := runStarter(t, api, "'gpu', ", nodes...)
			if got.Verdict != repro.Unsupported || !strings.Contains(got.Reason, "/dev/nvidiactl") {
				t.Errorf("got %+v", got.Machine)
			}
		})
	}
}
