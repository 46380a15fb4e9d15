package reprotest

import "gpurepro/repro"

const stackedCode = `__global__ void spin(volatile int *flag) {
  while (!*flag) {}
}
void finish() {
  cudaDeviceSynchronize();
}
int main() {
  finish();
}
`

// Stacked is a run whose only attempt ends as given. It has the files main.cu and main.py.
func Stacked(t T, end repro.End) Script {
	manifest := "title = 'It breaks in the driver'\nrun = './main'\nsymptom.any = [{ crash = true }, { hang = true }]"
	return Script{
		Repro:    Load(t, manifest, "main.cu", stackedCode, "main.py", "import lib\nlib.finish()\n"),
		Attempts: map[string][]Attempt{"default": {{End: end}}},
	}
}

// InDriver is a host thread that is deep in a driver, called from line 5 of Stacked's main.cu.
func InDriver(fault string) repro.Stack {
	driver := repro.Frame{Library: "libcuda.so.1"}
	return repro.Stack{Kind: repro.HostStack, Fault: fault, Process: "main", Frames: []repro.Frame{
		{Function: "sched_yield", Library: "libc.so.6"}, driver, driver, driver,
		{Function: "cuCtxSynchronize", Library: "libcuda.so.1"},
		{Function: "cudaDeviceSynchronize", Library: "libcudart.so.13"},
		{Function: "finish", File: "main.cu", Line: 5}, {Function: "main", File: "main.cu", Line: 8},
		{Function: "__libc_start_main", Library: "libc.so.6"},
	}}
}

// GPUHang is a run with a kernel that spins, the host thread that waits for it, and some idle threads.
func GPUHang(t T) Script {
	idle := repro.Stack{Kind: repro.HostStack, Process: "main", Threads: 12, Frames: []repro.Frame{
		{Function: "pthread_cond_wait", Library: "libc.so.6"},
	}}
	kernel := repro.Stack{
		Kind: repro.DeviceStack, Kernel: "spin", Block: "(1,0,0)", Thread: "(32,0,0)",
		Frames: []repro.Frame{{Function: "spin", File: "main.cu", Line: 2}},
	}
	return Stacked(t, repro.End{Hung: true, Stacks: []repro.Stack{idle, InDriver(""), kernel}})
}
