package e2e

import "testing"

// Each program compiles a kernel. Before it starts, the command looks for what the warm-up's compiler left.
func TestKernelCachesAreWarmOnAGPU(t *testing.T) {
	server, _ := startGPUFleet(t)
	const common = "warm = true\ntrace = false\ntimeout = '2m'\nsymptom = { exit = 0, output = '^/home/' }\n"

	t.Run("the driver's", func(t *testing.T) {
		awaitOnGPU(t, server, server.Submit(common+`needs = ["cuda"]
			build = "nvcc -arch=compute_75 -code=compute_75 main.cu"
			run = "find ~/.nv/ComputeCache -mindepth 2 -type f; ./a.out"`, "main.cu", `
			__global__ void nothing() {}
			int main() { nothing<<<1, 1>>>(); return cudaGetLastError() || cudaDeviceSynchronize(); }`).Runs[0].ID)
	})
	t.Run("Inductor's and Triton's", func(t *testing.T) {
		if _, err := pyTorchFolders(); err != nil {
			t.Skip("PyTorch is not installed")
		}
		awaitOnGPU(t, server, server.Submit(common+`needs = ["cuda", "python:torch"]
			run = "find ~/.cache/torchinductor -name '*.cubin'; python3 main.py"`, "main.py",
			"import torch\nprint(torch.compile(lambda x: x * 2 + 1)(torch.ones(8, device='cuda')).sum())\n").Runs[0].ID)
	})
}
