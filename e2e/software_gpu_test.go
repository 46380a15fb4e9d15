package e2e

import (
	"slices"
	"testing"

	"gpurepro/repro"
)

func TestAPyTorchReproNamesItsSoftwareOnAGPU(t *testing.T) {
	server, _ := startGPUFleet(t)
	if _, err := pyTorchFolders(); err != nil {
		t.Skip("PyTorch is not installed")
	}
	const manifest = `
needs = ["nvidia", "python:torch"]
run = "python3 main.py"
trace = false
timeout = "2m"
symptom.output = "^sum 8"`
	const program = `
import torch, triton
ones = torch.ones(2, 2, device="cuda")
print("sum", (ones @ ones).sum().item())`
	software := awaitOnGPU(t, server, server.Submit(manifest, "main.py", program).Runs[0].ID).Cases[0].Software
	t.Log(software)
	for _, name := range []string{"torch", "triton", "nvidia-driver", "cudart", "cublas"} {
		if !slices.ContainsFunc(software, func(s repro.Software) bool { return s.Name == name }) {
			t.Errorf("%s is not named", name)
		}
	}
}
