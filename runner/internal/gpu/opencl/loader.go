package opencl

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/runner/internal/gpu"
)

// There are two loaders. Khronos's, which CUDA's toolkit has, loads OCL_ICD_FILENAMES and then the folder
// OCL_ICD_VENDORS. That of distributions ignores the former, takes a library for the latter, and puts GPUs first.
const (
	vendorsVariable   = "OCL_ICD_VENDORS"
	librariesVariable = "OCL_ICD_FILENAMES"
	systemVendors     = "/etc/OpenCL/vendors"
)

var loader = &gpu.Loader{
	Drivers:  drivers,
	Only:     only,
	First:    func(d gpu.Driver) map[string]string { return map[string]string{librariesVariable: d.Library} },
	ChosenBy: []string{"OCL_ICD_", "OPENCL_VENDOR_PATH", "POCL_DEVICES"},

	DriverPackages:  []string{"pocl", "oclgrind", "intel-opencl-rt", "intel-compute-runtime", "rocm-opencl-runtime"},
	DriversVariable: vendorsVariable,
}

func drivers(variables map[string]string, onHost func(string) string) (found []gpu.Driver) {
	add := func(driver gpu.Driver) {
		known := slices.ContainsFunc(found, func(d gpu.Driver) bool { return d.Library == driver.Library })
		if driver.Library != "" && !known {
			found = append(found, driver)
		}
	}
	for _, library := range filepath.SplitList(variables[librariesVariable]) {
		add(gpu.Driver{Library: library})
	}
	vendors := cmp.Or(variables[vendorsVariable], systemVendors)
	if strings.HasSuffix(vendors, ".icd") && !strings.Contains(vendors, "/") {
		vendors = filepath.Join(systemVendors, vendors)
	}
	for _, file := range gpu.Registrations(vendors, ".icd", onHost) {
		library, _, _ := strings.Cut(string(gpu.ReadRegistration(onHost(file))), "\n")
		add(gpu.Driver{Registration: file, Library: strings.TrimSpace(library)})
	}
	if len(found) == 0 { // a board's libOpenCL.so may be the driver itself
		return []gpu.Driver{{}}
	}
	return found
}

func only(driver gpu.Driver) map[string]string {
	if driver.Library == "" {
		return nil
	}
	return map[string]string{vendorsVariable: driver.Library, librariesVariable: driver.Library}
}
