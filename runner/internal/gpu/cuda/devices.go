package cuda

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// nvidia is the gpu.Vendor that asks nvidia-smi and gpurepro-cuprobe.
type nvidia struct{}

func (nvidia) Devices(ctx context.Context) []gpu.Device {
	var addresses map[string]string
	var asking sync.WaitGroup
	asking.Go(func() { addresses = pciAddresses(ctx) })
	devices := findDevices(ctx)
	asking.Wait()
	for i := range devices {
		devices[i].Maker, devices[i].PCIAddress = gpu.NVIDIA, addresses[devices[i].UUID]
	}
	return devices
}

func findDevices(ctx context.Context) []gpu.Device {
	var listed, tested []gpu.Device
	var testErr error
	var both sync.WaitGroup
	both.Go(func() { listed = listDevices(ctx) })
	both.Go(func() { tested, testErr = testDevices(ctx) })
	both.Wait()
	if _, err := os.Stat("/dev/nvidia-uvm"); err != nil && len(listed) > 0 {
		// After a boot, the first CUDA program makes this node in this way. One in a sandbox cannot.
		survey.RunTool(ctx, nil, "nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0")
	}
	if len(tested) > 0 {
		return complete(tested, listed)
	}
	if visible, restricted := os.LookupEnv(visibleVariable); restricted {
		listed = onlyVisible(listed, visible)
	}
	if testErr != nil {
		for i := range listed {
			listed[i].Problem = testErr.Error()
		}
	}
	return listed
}

// complete adds what nvidia-smi listed to the devices that the self-test found, which are in CUDA's order.
func complete(tested, listed []gpu.Device) []gpu.Device {
	driver := survey.FindInFile("/proc/driver/nvidia/version", `\s(\d+\.\d+(?:\.\d+)?)\s`)
	if len(listed) > 0 {
		driver = listed[0].Driver
	}
	visible, restricted := os.LookupEnv(visibleVariable)
	entries := strings.Split(visible, ",")
	for ordinal := range tested {
		device := &tested[ordinal]
		// A GPU that nvidia-smi does not list, such as a MIG instance, is selected as it was for us.
		device.Index, device.Driver, device.Selector = len(listed)+ordinal, driver, strconv.Itoa(ordinal)
		if restricted && ordinal < len(entries) {
			device.Selector = strings.TrimSpace(entries[ordinal])
		}
		if i := slices.IndexFunc(listed, hasUUID(device.UUID)); i >= 0 {
			device.Index, device.Selector = listed[i].Index, listed[i].Selector
			device.Memory = cmp.Or(listed[i].Memory, device.Memory)
		}
	}
	return tested
}

// onlyVisible applies CUDA_VISIBLE_DEVICES as CUDA does: up to its first entry that names no GPU.
func onlyVisible(devices []gpu.Device, visible string) []gpu.Device {
	var chosen []gpu.Device
	for entry := range strings.SplitSeq(visible, ",") {
		entry = strings.TrimSpace(entry)
		named := func(device gpu.Device) bool {
			byUUID := strings.HasPrefix(entry, "GPU-") && strings.HasPrefix(device.UUID, entry)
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

func hasUUID(uuid string) func(gpu.Device) bool {
	return func(device gpu.Device) bool { return device.UUID == uuid }
}
