package repro_test

import (
	"slices"
	"testing"

	"gpurepro/repro"
)

var (
	pocl     = repro.Device{API: "opencl", Name: "pthread-skylake", Driver: "PoCL 3.1+debian", Kind: "cpu"}
	lavapipe = repro.Device{API: "vulkan", Name: "llvmpipe", Driver: "Mesa 22.3.6 (LLVM 15.0.6)", Kind: "cpu"}
	vkIntel  = repro.Device{API: "vulkan", Vendor: "Intel", Name: "Intel UHD 770", Kind: "gpu"}
	cudaCard = repro.Device{API: "cuda", Vendor: "NVIDIA", Name: "NVIDIA H200", Driver: "580.1", Kind: "gpu"}
	vkCard   = repro.Device{API: "vulkan", Vendor: "NVIDIA", Name: "NVIDIA H200", Driver: "580.1", Kind: "gpu"}
)

func xeonWith(gpu string, used ...repro.Device) repro.Machine {
	m := repro.Machine{
		OpenCL: []string{"Portable Computing Language (OpenCL 3.0 PoCL 3.1+debian) on pthread-skylake"},
		Arch:   "x86_64", CPU: "Intel(R) Xeon(R) Platinum 8480+", Used: used,
	}
	if gpu != "" {
		m.GPU, m.GPUMaker, m.Driver, m.Toolkit = gpu, "NVIDIA", "580.1", "13.0.88"
	}
	return m
}

func failed(m repro.Machine) repro.Machine {
	m.Toolkit, m.Unusable = "13.0.88", map[repro.Need]string{"cuda": "no node", "nvidia": "no node"}
	return m
}

func TestAGPUWhoseOwnAPIFailedServesOnlyAnotherThatIsNamed(t *testing.T) {
	m := failed(xeonWith("NVIDIA H200"))
	m.Devices = []repro.Device{pocl, vkCard}
	for api, want := range map[repro.Need]string{
		"vulkan":       "",
		"opencl":       "a working GPU and an NVIDIA GPU with driver 550 or later: no node",
		"python:torch": "a working GPU and an NVIDIA GPU with driver 550 or later: no node",
		"cuda":         "working CUDA and an NVIDIA GPU with driver 550 or later: no node",
	} {
		wanted := []repro.Need{"gpu", api, "driver>=550"}
		if got := m.DescribeLacks(m.Lacks(wanted), wanted); got != want {
			t.Errorf("beside %s it lacks %q", api, got)
		}
	}
}

func TestAMachinesLineLeadsWithWhatDidTheWork(t *testing.T) {
	const card = "NVIDIA H200 · driver 580.1 · "
	for _, c := range []struct {
		machine repro.Machine
		want    string
	}{
		{machine: xeonWith(""), want: "PoCL 3.1 on a Xeon"},
		{machine: xeonWith("", lavapipe), want: "lavapipe 22.3.6 on a Xeon"},
		{machine: xeonWith("NVIDIA H200"), want: card + "CUDA 13.0.88 · x86_64"},
		{machine: xeonWith("NVIDIA H200", cudaCard), want: card + "CUDA 13.0.88 · x86_64"},
		{machine: xeonWith("NVIDIA H200", vkCard), want: card + "Vulkan · x86_64"},
		{machine: xeonWith("NVIDIA H200", pocl), want: "PoCL 3.1 on a Xeon"},
		{machine: xeonWith("NVIDIA H200", cudaCard, pocl), want: card + "PoCL 3.1 on a Xeon · CUDA 13.0.88 · x86_64"},
		{machine: failed(xeonWith("NVIDIA H200")), want: "NVIDIA H200 (failed its self-test) · driver 580.1 · " +
			"CUDA 13.0.88 · x86_64"},
		{machine: failed(xeonWith("NVIDIA H200", vkCard)), want: card + "Vulkan · x86_64"},
		{machine: failed(xeonWith("")), want: "No usable GPU · PoCL 3.1 on a Xeon · nvcc 13.0.88"},
		{machine: xeonWith("NVIDIA H200", vkIntel), want: "Intel UHD 770 on a Xeon"},
		{machine: repro.Machine{Arch: "aarch64", Toolkit: "12.4.1"}, want: "CPU only, on aarch64 · CUDA 12.4.1"},
	} {
		if got := c.machine.String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheNeedForAGPUHoldsForEachAPIThatIsNeeded(t *testing.T) {
	m := xeonWith("NVIDIA H200")
	configuration := m.Configuration()
	m.Devices = []repro.Device{pocl, vkCard, lavapipe}
	for api, want := range map[repro.Need][]repro.Need{"cmd:cc": nil, "vulkan": nil, "opencl": {"gpu"}} {
		if got := m.Lacks([]repro.Need{api, "gpu"}); !slices.Equal(got, want) {
			t.Errorf("beside %s it lacks %v", api, got)
		}
	}
	if m.Configuration() != configuration {
		t.Error("the devices changed the configuration")
	}
}

func TestRunsOnOtherVulkanDriversAreOtherRows(t *testing.T) {
	m, newer := xeonWith(""), lavapipe
	newer.Driver = "Mesa 24.0.5"
	setup := func(used repro.Device) string {
		return repro.Result{Machine: &m, Cases: []repro.CaseResult{{Devices: []repro.Device{used}}}}.Setup()
	}
	if setup(lavapipe) == setup(newer) || setup(pocl) != m.Configuration() {
		t.Errorf("the setups are %s, %s and %s", setup(lavapipe), setup(newer), setup(pocl))
	}
}

func TestAShaderIsTheSameHoweverItWasSaved(t *testing.T) {
	hash := func(needs, shader string) string {
		manifest := "run = 'true'\nneeds = [" + needs + "]"
		r, err := repro.Load(repro.Files{repro.ManifestName: []byte(manifest), "a.comp": []byte(shader)})
		if err != nil {
			t.Fatal(err)
		}
		return r.Hash
	}
	const clean, saved = "#version 450\nvoid main() {}\n", "\ufeff#version 450\r\nvoid main() {}"
	if hash("'vulkan'", clean) != hash("'vulkan'", saved) {
		t.Error("the editor's choices changed a Vulkan repro")
	}
	if hash("", clean) == hash("", saved) {
		t.Error("a repro that the first release could load has lost its hash")
	}
}
