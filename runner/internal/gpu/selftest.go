package gpu

import (
	_ "embed"
	"io/fs"
	"path"
	"strings"

	"gpurepro/repro"
)

//go:embed selftest.h
var selfTestHeader []byte

// A SelfTest runs a small kernel on the first device that an API gives it, where a repro's commands would run.
// It answers with the macros and the function of selftest.h.
type SelfTest struct {
	Proves      repro.Need // is unmet if the test fails
	UsesToolkit bool       // it is left out where there is none of the API's

	Files repro.Files // see SelfTestFiles
	Build string      // a script for a folder that holds Files
	Run   string      // a script for the folder that Build left
	// Fallback is a script that runs among Files when Build fails, as it does with no compiler.
	Fallback string
}

// WithPython makes a Fallback of a script that needs Python.
func WithPython(script string) string {
	return "if python3 -c 'import ctypes'; then " + script +
		`; else printf 'untested\t%s\n' 'there is neither a working C compiler nor Python'; fi`
}

// SelfTestFiles returns the files in the folder "selftest" of sources, with selftest.h.
func SelfTestFiles(sources fs.FS) repro.Files {
	files := repro.Files{"selftest.h": selfTestHeader}
	names, _ := fs.Glob(sources, "selftest/*")
	for _, name := range names {
		files[path.Base(name)], _ = fs.ReadFile(sources, name) // embedded files cannot fail
	}
	return files
}

// An Outcome is what a SelfTest found. With neither a Device nor a Cause, it found nothing to test.
type Outcome struct {
	Device     *repro.Device // if it passed
	PCIAddress string        // of the Device, if the API tells it
	Cause      string        // why there is no Device
	Failed     bool          // the Cause is a fault, and not the lack of a device
	Untested   bool          // the Cause is that the test lacks its tools, so there may yet be a Device
}

// ReadOutcome reads what a SelfTest printed before it exited with 0. Drivers may have printed lines of their own.
func ReadOutcome(api repro.Need, output string) Outcome {
	for line := range strings.Lines(output) {
		fields := strings.Split(line, "\t")
		for i, field := range fields {
			fields[i] = strings.Join(strings.Fields(field), " ")
		}
		switch {
		case fields[0] == "passed" && len(fields) == 6:
			device := repro.Device{
				API: api, Kind: repro.DeviceKind(fields[1]), Vendor: makerOf(fields[2]), Name: fields[3],
				Driver: fields[4],
			}
			return Outcome{Device: &device, PCIAddress: fields[5]}
		case fields[0] == "absent" && len(fields) == 2:
			return Outcome{Cause: fields[1]}
		case fields[0] == "untested" && len(fields) == 2:
			return Outcome{Cause: fields[1], Untested: true}
		}
	}
	return Outcome{Cause: "it ended with no answer", Failed: true}
}

// makerOf gives one spelling to names such as "NVIDIA Corporation" and "GenuineIntel".
func makerOf(vendor string) string {
	for _, maker := range []string{NVIDIA, AMD, Intel} {
		if strings.Contains(vendor, maker) {
			return maker
		}
	}
	if strings.HasPrefix(vendor, "Advanced Micro Devices") {
		return AMD
	}
	return vendor
}

// BelongsTo reports whether a run that holds one GPU, or none, may be given the Device. Another GPU may be busy with
// another run, or its owner may not lend it.
func (o Outcome) BelongsTo(held Device) bool {
	switch vendor := o.Device.Vendor; {
	case o.Device.Kind == repro.CPUDevice:
		return true
	case o.PCIAddress != "" && held.PCIAddress != "":
		return o.PCIAddress == held.PCIAddress
	default: // the GPUs of other makers have no seats of their own
		return vendor == held.Maker || vendor != NVIDIA && vendor != AMD && vendor != Intel
	}
}
