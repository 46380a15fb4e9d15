// Package vulkan is all that the runner knows of Vulkan.
package vulkan

import (
	"cmp"
	"embed"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

const (
	driversVariable     = "VK_DRIVER_FILES"
	oldDriversVariable  = "VK_ICD_FILENAMES" // for loaders before 1.3.207
	moreDriversVariable = "VK_ADD_DRIVER_FILES"
)

// FindLayer is a script that succeeds if the loader would find the layer whose name is in $LAYER.
const FindLayer = `IFS=:
for folder in $VK_LAYER_PATH $VK_ADD_LAYER_PATH; do grep -qsF "$LAYER" "$folder"/*.json && exit; done
for folder in /etc /etc/xdg ${XDG_DATA_DIRS:-/usr/local/share:/usr/share}; do
  grep -qsF "$LAYER" "$folder"/vulkan/explicit_layer.d/*.json && exit
done
exit 1`

//go:embed selftest
var selfTestSources embed.FS

// API is Vulkan's row in the runner's table.
var API = gpu.API{
	Name: "Vulkan",
	Need: repro.NeedVulkan,
	SelfTests: []gpu.SelfTest{{
		Proves: repro.NeedVulkan, Files: gpu.SelfTestFiles(selfTestSources),
		Build: "cc selftest.c -o selftest -ldl", Run: "./selftest",
	}},
	Loader: &gpu.Loader{
		Drivers:  drivers,
		Only:     only,
		FirstGPU: firstGPU,
		ChosenBy: []string{
			driversVariable, oldDriversVariable, moreDriversVariable, "VK_LOADER_DRIVERS_", "VK_LOADER_DEVICE_SELECT",
			"MESA_VK_DEVICE_SELECT", "DRI_PRIME",
		},
		DriverPackages:  []string{"mesa-lavapipe", "mesalib"},
		DriversVariable: driversVariable,
		Packages:        []string{"libvulkan-loader"},
	},
	OwnersVariables: []string{driversVariable, oldDriversVariable, moreDriversVariable},
	// NVIDIA's driver reads glvnd's lists when there is no display.
	Folders:     func() []string { return []string{"/etc/vulkan", "/etc/xdg/vulkan", "/etc/glvnd"} },
	DeviceNodes: []string{"/dev/dri/renderD*"},
	Doctor:      gpu.Doctor{Remedy: remedy},
}

func drivers(variables map[string]string, onHost func(string) string) (found []gpu.Driver) {
	places := filepath.SplitList(cmp.Or(variables[driversVariable], variables[oldDriversVariable]))
	if len(places) == 0 {
		places = filepath.SplitList(variables[moreDriversVariable])
		for _, folder := range strings.Fields("/etc/xdg /etc /usr/local/etc /usr/local/share /usr/share") {
			places = append(places, folder+"/vulkan/icd.d")
		}
	}
	for _, place := range places {
		for _, file := range gpu.Registrations(place, ".json", onHost) {
			driver := gpu.Driver{Registration: file, Library: libraryOf(file, onHost)}
			if driver.Library != "" && !slices.Contains(found, driver) {
				found = append(found, driver)
			}
		}
	}
	return found
}

// libraryOf is empty for a registration that cannot be read.
func libraryOf(registration string, onHost func(string) string) string {
	var content struct {
		ICD struct {
			Library string `json:"library_path"`
		}
	}
	json.Unmarshal(gpu.ReadRegistration(onHost(registration)), &content)
	library := content.ICD.Library
	if strings.Contains(library, "/") && !filepath.IsAbs(library) {
		return filepath.Join(filepath.Dir(registration), library)
	}
	return library
}

// only is also how a device comes first, since loaders and Mesa's layer each sort the devices in their own way.
func only(driver gpu.Driver) map[string]string {
	return map[string]string{driversVariable: driver.Registration, oldDriversVariable: driver.Registration}
}

// firstGPU speaks to Mesa's layer for choosing a device, which sorts those of other makers' drivers too.
func firstGPU(device gpu.Device) map[string]string {
	return map[string]string{"DRI_PRIME": "pci-" + strings.NewReplacer(":", "_", ".", "_").Replace(device.PCIAddress)}
}

func remedy(need repro.Need, _ repro.Machine) string {
	switch need {
	case repro.NeedVulkan:
		return "sudo apt-get install libvulkan-dev mesa-vulkan-drivers"
	case "lib:vulkan":
		return "sudo apt-get install libvulkan-dev"
	case "cmd:glslangValidator":
		return "sudo apt-get install glslang-tools"
	}
	return ""
}
