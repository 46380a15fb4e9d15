package repro

// A Machine is the public description of where a run happened. Its fields are the allow-list:
// nothing here may identify a host, a user or one physical card.
type Machine struct {
	GPU     string   `json:"gpu"` // the model; empty with no GPU
	Driver  string   `json:"driver"`
	Toolkit string   `json:"toolkit"` // nvcc's version, such as 13.0.88
	OpenCL  []string `json:"opencl"`  // each platform with its version and devices
	Arch    string   `json:"arch"`

	// Devices have passed their self-test. Those of each API begin with the one that a run is given.
	Devices []Device `json:"devices,omitzero"`
	// Unusable has the needs that a self-test ruled out, without their bounds, each with the cause.
	Unusable map[Need]string `json:"unusable,omitempty"`
	// Untested has the needs whose self-test cannot run with the machine's own tools, each with the cause. Only a run
	// whose packages bring those tools meets them, or one of prebuilt programs.
	Untested map[Need]string `json:"untested,omitempty"`
	// CPUOnly has the APIs that work here but not on the machine's GPU, each with the cause.
	CPUOnly map[Need]string `json:"cpu_only,omitempty"`
	// Used is set in a result, and has the devices that its cases were given.
	Used []Device `json:"used,omitempty"`

	GPUMaker     string `json:"gpu_maker,omitempty"`  // NVIDIA, AMD or Intel; the first release leaves it out
	HIP          string `json:"hip,omitempty"`        // the version of HIP's toolkit, such as 6.2.41134
	Capability   string `json:"capability,omitempty"` // such as 9.0 or gfx1100
	GPUMemory    Size   `json:"gpu_memory,omitempty"`
	GPUs         int    `json:"gpus,omitempty"` // how many of this model a run could have
	Compiler     string `json:"compiler,omitempty"`
	Kernel       string `json:"kernel,omitempty"`
	Distribution string `json:"distribution,omitempty"`
	CPU          string `json:"cpu,omitempty"`
	Sandboxed    bool   `json:"sandboxed"`
	// Settings are the owner's variables that commands get, as NAME=value, with private paths left out.
	Settings []string `json:"settings,omitempty"`
	// GPUShared says whether other work was using the GPU as the run began; nil when unknown.
	GPUShared *bool `json:"gpu_shared,omitempty"`
	// Own is set in a result whose environments replaced the machine's toolkit or drivers, and has those.
	Own *Runtimes `json:"own,omitempty"`
}

// HasGPU reports whether the machine has a GPU of any vendor, which takes one run at a time.
func (m Machine) HasGPU() bool { return m.GPU != "" }

// HasNVIDIA reports whether the machine's GPU is NVIDIA's.
func (m Machine) HasNVIDIA() bool { return m.HasGPU() && (m.GPUMaker == "" || m.GPUMaker == "NVIDIA") }

// HasAMD reports whether the machine's GPU is AMD's.
func (m Machine) HasAMD() bool { return m.GPUMaker == "AMD" }

// MayRunCUDA reports whether the machine has an NVIDIA GPU whose driver has not failed its self-test.
func (m Machine) MayRunCUDA() bool { return m.HasNVIDIA() && m.Unusable[NeedNVIDIA] == "" }

// UsableToolkit is Toolkit, unless that has failed its self-test.
func (m Machine) UsableToolkit() string {
	if m.Unusable[NeedCUDA] != "" {
		return ""
	}
	return m.Toolkit
}

// Configuration is equal for machines with the same GPU model, driver, toolkit, OpenCL platforms
// and CPU architecture. What a run installed does not change it.
func (m Machine) Configuration() string {
	if m.Own != nil {
		m.Toolkit, m.OpenCL = m.Own.Toolkit, m.Own.OpenCL
	}
	return hashConfiguration(m)
}
