package gpu

import (
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
)

// These are the makers of GPUs that have seats.
const (
	NVIDIA = "NVIDIA"
	AMD    = "AMD"
	Intel  = "Intel"
)

// A Device is one GPU. The zero value stands for none.
type Device struct {
	API repro.Need // its maker's own API, if it has one
	// Index is the GPU's number. A Vendor gives that of its own tools, and the runner then moves it past those of
	// the vendors before.
	Index int
	UUID  string
	// Selector stands for this GPU in the Vendor's Selection.
	Selector string

	Maker string
	// PCIAddress is spelled as in /sys, such as 0000:0a:00.0. It is empty where it is unknown, or there is none.
	PCIAddress string
	// PartOf is the UUID of the card, for a GPU that is one partition of it. A program can use only one partition.
	PartOf string

	Name       string
	Driver     string // its version
	Capability string // such as 9.0 or gfx1100
	Memory     repro.Size
	Problem    string // why it failed its self-test
}

// OnlyVisible applies a list such as CUDA_VISIBLE_DEVICES as CUDA and ROCm do: up to its first entry that names no GPU.
func OnlyVisible(devices []Device, visible string) []Device {
	var chosen []Device
	for entry := range strings.SplitSeq(visible, ",") {
		entry = strings.ToUpper(strings.TrimSpace(entry))
		isUUID := strings.HasPrefix(entry, "GPU-") || strings.HasPrefix(entry, "MIG-")
		named := func(device Device) bool {
			byUUID := isUUID && strings.HasPrefix(strings.ToUpper(device.UUID), entry)
			return byUUID || entry == strconv.Itoa(device.Index)
		}
		i := slices.IndexFunc(devices, named)
		if i < 0 || slices.ContainsFunc(chosen, named) {
			break
		}
		chosen = append(chosen, devices[i])
	}
	return chosen
}

// Selectors joins those of the devices that have one.
func Selectors(devices []Device) string {
	var selectors []string
	for _, device := range devices {
		if device.Selector != "" {
			selectors = append(selectors, device.Selector)
		}
	}
	return strings.Join(selectors, ",")
}

// A Toolkit is one installation of an API's compiler and libraries. The zero value stands for none.
type Toolkit struct {
	API       repro.Need
	Root      string // the sandbox shows all of this folder
	Version   string
	Variables map[string]string // for every command

	// These folders are left out where the system's own serve.
	Programs, Headers, Libraries []string
}
