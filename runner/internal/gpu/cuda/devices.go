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

// Vendor is NVIDIA's row in the runner's table. It asks nvidia-smi and gpurepro-cuprobe.
type Vendor struct{ Root survey.Root }

func (Vendor) Maker() string { return gpu.NVIDIA }

func (v Vendor) Access() gpu.Access {
	access := gpu.Access{DeviceNodes: []string{"/dev/nvidia*", "/dev/dxg"}} // WSL has only the second.
	if v.Root.IsJetson() {
		access.DeviceNodes = append(access.DeviceNodes, jetsonAccess.DeviceNodes...)
		access.Folders = jetsonAccess.Folders
	}
	return access
}

func (Vendor) Selection(devices []gpu.Device) map[string]string {
	return map[string]string{visibleVariable: gpu.Selectors(devices)}
}

func (v Vendor) Devices(ctx context.Context) []gpu.Device {
	var addresses map[string]string
	var asking sync.WaitGroup
	asking.Go(func() { addresses = v.pciAddresses(ctx) })
	devices := v.findDevices(ctx)
	asking.Wait()
	for i := range devices {
		devices[i].Maker, devices[i].PCIAddress = gpu.NVIDIA, addresses[cmp.Or(devices[i].PartOf, devices[i].UUID)]
	}
	return devices
}

func (v Vendor) findDevices(ctx context.Context) []gpu.Device {
	if device, found := v.jetsonGPU(); found {
		return v.testEach(ctx, onlyVisible([]gpu.Device{device}))
	}
	var listed, tested []gpu.Device
	var listing string
	var testErr error
	var asking sync.WaitGroup
	asking.Go(func() { listed = v.listDevices(ctx) })
	asking.Go(func() { listing, _ = v.runSMI(ctx, "-L") })
	asking.Go(func() { tested, testErr = testDevices(ctx) })
	asking.Wait()
	if _, err := os.Stat("/dev/nvidia-uvm"); err != nil && len(listed) > 0 {
		// After a boot, the first CUDA program makes this node in this way. One in a sandbox cannot.
		survey.RunTool(ctx, nil, "nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0")
	}
	if instances := migInstances(listing, listed); len(instances) > 0 {
		return v.testEach(ctx, inPlaceOfCards(onlyVisible(slices.Concat(listed, instances)), instances))
	}
	if len(tested) > 0 {
		return complete(tested, listed)
	}
	listed = onlyVisible(listed)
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
		// A GPU that nvidia-smi does not list is selected as it was for us.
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

func onlyVisible(devices []gpu.Device) []gpu.Device {
	if visible, restricted := os.LookupEnv(visibleVariable); restricted {
		return gpu.OnlyVisible(devices, visible)
	}
	return devices
}

// stillLists reports whether the driver still knows a GPU.
func (v Vendor) stillLists(ctx context.Context, device gpu.Device) bool {
	if _, found := v.jetsonGPU(); found {
		return true
	}
	if device.PartOf != "" {
		listing, _ := v.runSMI(ctx, "-L")
		return strings.Contains(listing, device.UUID)
	}
	return slices.ContainsFunc(v.listDevices(ctx), hasUUID(device.UUID))
}

func hasUUID(uuid string) func(gpu.Device) bool {
	return func(device gpu.Device) bool { return device.UUID == uuid }
}
