// Package opencl is all that the runner knows of OpenCL.
package opencl

import (
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

//go:embed tracer
var tracerSources embed.FS

//go:embed selftest
var selfTestSources embed.FS

// API is OpenCL's row in the runner's table.
var API = gpu.API{
	Name:   "OpenCL",
	Need:   repro.NeedOpenCL,
	Loader: loader,
	SelfTests: []gpu.SelfTest{{
		Proves: repro.NeedOpenCL, Files: gpu.SelfTestFiles(selfTestSources),
		Build: "cc selftest.c -o selftest -ldl", Run: "./selftest", Fallback: gpu.WithPython("python3 selftest.py"),
	}},
	Listing: &gpu.Listing{Run: "./selftest list", Fallback: listInstalledDrivers, Record: recordPlatforms},

	OwnersVariables: []string{"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "POCL_DEVICES", "RUSTICL_ENABLE"},
	Folders:         folders,
	// Mesa and Intel use the render nodes, AMD uses kfd as well, and Vivante uses galcore.
	DeviceNodes: []string{"/dev/dri/renderD*", "/dev/kfd", "/dev/galcore"},
	Tracer:      &gpu.Tracer{Sources: tracerSources, LoadedBy: []string{"LD_PRELOAD"}},
	Doctor:      gpu.Doctor{Describe: describe, Remedy: remedy},
}

// listInstalledDrivers is all that can be told with no compiler, as on a small board.
const listInstalledDrivers = `
for driver in "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"/*.icd /dev/galcore; do
  if [ -e "$driver" ]; then echo "platform ${driver##*/} (not queried)"; fi
done`

func recordPlatforms(output string, machine *repro.Machine) {
	machine.OpenCL = []string{} // JSON shows an empty list, and never null
	for line := range strings.Lines(output) {
		if platform, ok := strings.CutPrefix(line, "platform "); ok {
			machine.OpenCL = append(machine.OpenCL, strings.Join(strings.Fields(platform), " "))
		}
	}
	slices.Sort(machine.OpenCL)
}

// folders has the loader's lists of drivers.
func folders() []string {
	folders := []string{"/etc/OpenCL"}
	if vendors := os.Getenv("OCL_ICD_VENDORS"); filepath.IsAbs(vendors) {
		folders = append(folders, filepath.Clean(vendors))
	}
	return folders
}

func describe(seats []gpu.Seat, row func(label, value string)) {
	platforms := seats[0].Machine.OpenCL
	for _, platform := range platforms {
		row("OpenCL", platform)
	}
	if len(platforms) == 0 {
		row("OpenCL", "no platform")
	}
}

func remedy(need repro.Need, _ repro.Machine) string {
	if need == repro.NeedOpenCL {
		return "sudo apt-get install pocl-opencl-icd ocl-icd-opencl-dev"
	}
	return ""
}
