package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const printsFirstDevice = `#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  char name[256];
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
  puts(name);
}`

// firstDevice returns the result of a run, once it has checked that this names the device that the program got.
func firstDevice(t *testing.T, r *Runner, manifest string) repro.Result {
	t.Helper()
	const rest = "\nneeds = ['opencl']\ntrace = false\nbuild = 'cc main.c -o main -lOpenCL'\nrun = './main'"
	got := record(t, r, jobOf(manifest+rest, "main.c", printsFirstDevice))
	result := got.Result()
	if devices := result.Cases[0].Devices; len(devices) != 1 {
		t.Fatalf("the devices are %+v, on %+v: %s", devices, result.Machine, result.Reason)
	}
	got.wantOutput(t, result.Cases[0].Devices[0].Name)
	return result
}

// pretendOpenCLGPU registers PoCL, and after it a stand-in for a GPU's driver that lies outside the system's folders.
func pretendOpenCLGPU(t *testing.T, wrongBy string) (vendors string) {
	pocl := must(os.ReadFile(testbed.NeedPoCL(t)))
	pretendGPUs(t)
	vendors = t.TempDir()
	writeFile(vendors+"/a.icd", string(pocl))
	writeFile(vendors+"/b.icd", buildDriver(t, "opencl.c", t.TempDir()+"/lib/libtest.so", wrongBy)+"\r\n")
	t.Setenv("OCL_ICD_VENDORS", vendors)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	return vendors
}

func TestARunGetsItsSeatsDeviceFirstUnlessItChoosesADriver(t *testing.T) {
	vendors := pretendOpenCLGPU(t, "0")
	r := sandboxed(t, Options{})
	onGPU := firstDevice(t, r, "")
	if got := onGPU.Machine.String(); !strings.HasPrefix(got, "Test Card · driver 550.1 · OpenCL") {
		t.Errorf("it ran on %s", got)
	}
	onCPU := firstDevice(t, r, "env.OCL_ICD_VENDORS = '"+vendors+"/a.icd'")
	if got := onCPU.Machine.String(); !strings.HasPrefix(got, "PoCL ") || onCPU.Setup() == onGPU.Setup() {
		t.Errorf("it ran on %s", got)
	}
	basic := firstDevice(t, r, "env = { OCL_ICD_VENDORS = '"+vendors+"/a.icd', POCL_DEVICES = 'basic' }").Machine
	if !slices.Equal(basic.DevicesOf(repro.NeedOpenCL), basic.Used) || slices.Equal(basic.Used, onCPU.Machine.Used) {
		t.Errorf("it used %+v of %+v", basic.Used, basic.Devices)
	}
	got := record(t, r, jobOf("needs = ['opencl']\ntrace = false\nrun = 'POCL_DEVICES=basic printenv OCL_ICD_VENDORS'"))
	got.wantOutput(t, vendors)
	if got.Result().Machine.Used != nil || len(got.Notes) != 1 {
		t.Errorf("it used %+v, with the notes %q", got.Result().Machine.Used, got.Notes)
	}
}

func TestAGPUWhoseDriverFailsIsHiddenFromRuns(t *testing.T) {
	pretendOpenCLGPU(t, "1")
	r := sandboxed(t, Options{})
	if got := firstDevice(t, r, "").Machine.String(); !strings.HasPrefix(got, "PoCL ") {
		t.Errorf("it ran on %s", got)
	}
	record(t, r, jobOf("needs = ['opencl', 'gpu']\nrun = 'true'")).wantEnd(t, repro.Finished, repro.Unsupported,
		"lacks a working GPU: OpenCL failed its self-test (Test Card computed 1 instead of 0).")
}

func TestAGPUThatIsNotLentIsHiddenFromRuns(t *testing.T) {
	pretendOpenCLGPU(t, "0")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	if got := firstDevice(t, sandboxed(t, Options{}), "").Machine.String(); !strings.HasPrefix(got, "PoCL ") {
		t.Errorf("it ran on %s", got)
	}
}

func TestAPlatformWithNoDeviceIsNotOffered(t *testing.T) {
	t.Setenv("OCL_ICD_VENDORS", pretendOpenCLGPU(t, "0")+"/a.icd")
	t.Setenv("POCL_DEVICES", "none")
	record(t, newRunner(t, Options{}), wrongResultOn("opencl")).wantEnd(t, repro.Finished, repro.Unsupported,
		"lacks an OpenCL platform: the OpenCL platform Portable Computing Language has no device.")
}

// vulkanStarter is the starter with one replacement in its program, on lavapipe.
func vulkanStarter(t *testing.T, old, new string) Job {
	testbed.Need(t, "glslangValidator")
	found, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
	if len(found) == 0 {
		t.Skip("lavapipe is not installed")
	}
	t.Setenv("VK_DRIVER_FILES", strings.Join(found, ":"))
	files := must(repro.DefaultLimits().ReadFolder(os.DirFS(testbed.Path(t, "web/internal/starter/vulkan"))))
	files["main.c"] = []byte(strings.Replace(string(files["main.c"]), old, new, 1))
	return jobFor(must(repro.Load(files)))
}

func TestAVulkanDriverOutsideTheSystemsFoldersWorks(t *testing.T) {
	job, prefix := vulkanStarter(t, "", ""), t.TempDir()
	library := must(filepath.Glob("/usr/lib/*/libvulkan_lvp.so"))[0]
	writeFile(prefix+"/lib/libown.so", string(must(os.ReadFile(library))))
	writeFile(prefix+"/share/private", "")
	t.Setenv("VK_DRIVER_FILES", writeFile(prefix+"/share/icd.d/own.json",
		`{"file_format_version": "1.0.0", "ICD": {"library_path": "../../lib/libown.so", "api_version": "1.1.0"}}`))
	r := sandboxed(t, Options{})
	got := record(t, r, job)
	got.wantVerdict(t, repro.Reproduced)
	if m := got.Result().Machine; !strings.HasPrefix(m.String(), "lavapipe ") || m.Used[0].Kind != repro.CPUDevice {
		t.Errorf("it ran on %s", m)
	}
	if notes := strings.Join(got.Notes, ""); !strings.Contains(notes, "no timeline of Vulkan") {
		t.Errorf("the notes are %q", notes)
	}
	record(t, r, script("ls "+prefix+"/share")).wantOutput(t, "icd.d")
}

func TestTheValidationLayerNamesABrokenRule(t *testing.T) {
	job := vulkanStarter(t, "VK_BUFFER_USAGE_STORAGE_BUFFER_BIT", "VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT")
	job.Kind = repro.DiagnosisRun
	result := record(t, newRunner(t, Options{StateDir: t.TempDir()}), job).Result()
	if strings.Contains(strings.Join(result.Notes, ""), "validation layer is not installed") {
		t.Skip(result.Notes)
	}
	if !strings.Contains(result.Conclusion, "validation layer says “VUID-VkWriteDescriptorSet") {
		t.Errorf("the conclusion is %q, from %+v", result.Conclusion, result.Gathered)
	}
}
