package cuda

import (
	"context"
	"os/exec"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

func (v Vendor) Uses(ctx context.Context) ([]gpu.Use, error) {
	rows, err := v.querySMI(ctx, "--query-compute-apps", "gpu_uuid", "pid", "used_memory")
	var uses []gpu.Use
	for _, row := range rows {
		process, _ := strconv.Atoi(row[1])
		uses = append(uses, gpu.Use{GPU: row[0], Process: process, Memory: mebibytes(row[2])})
	}
	return uses, err
}

func (v Vendor) Serials(ctx context.Context) (serials []string) {
	rows, _ := v.querySMI(ctx, "--query-gpu", "serial")
	for _, row := range rows {
		// A card with no serial number gives "[N/A]" or "0".
		if serial := survey.Find(row[0], `^(\w{8,})$`); serial != "" {
			serials = append(serials, serial)
		}
	}
	if _, found := v.jetsonGPU(); found {
		rows, _ = v.querySMI(ctx, "--query-gpu", "uuid") // An Orin's has no prefix by which to know it in output.
		for _, row := range append(rows, []string{v.Root.Text(deviceTree + "/serial-number")}) {
			serials = append(serials, survey.Find(row[0], `^([\w-]{8,})$`))
		}
	}
	return serials
}

func (v Vendor) listDevices(ctx context.Context) []gpu.Device {
	// One GPU that has failed makes nvidia-smi fail, but the others are still listed.
	rows, _ := v.querySMI(ctx, "--query-gpu", "index", "uuid", "name", "driver_version", "memory.total", "compute_cap")
	if len(rows) == 0 { // drivers before 510 do not know compute_cap
		rows, _ = v.querySMI(ctx, "--query-gpu", "index", "uuid", "name", "driver_version", "memory.total")
	}
	var devices []gpu.Device
	for _, row := range rows {
		index, err := strconv.Atoi(row[0])
		if err != nil || !strings.HasPrefix(row[1], "GPU-") {
			continue
		}
		device := gpu.Device{
			API: repro.NeedCUDA, Index: index, UUID: row[1], Selector: row[1],
			Name: row[2], Driver: row[3], Memory: mebibytes(row[4]),
		}
		if len(row) > 5 {
			device.Capability = survey.Find(row[5], `^(\d+\.\d+)$`)
		}
		devices = append(devices, device)
	}
	return devices
}

// pciAddresses gives each GPU's address by its UUID. It is a query of its own, so that a driver which hides the
// addresses still lists the GPUs.
func (v Vendor) pciAddresses(ctx context.Context) map[string]string {
	addresses := map[string]string{}
	rows, _ := v.querySMI(ctx, "--query-gpu", "uuid", "pci.bus_id")
	for _, row := range rows {
		addresses[row[0]] = linuxAddress(row[1])
	}
	return addresses
}

// linuxAddress pads the domain of a PCI address to four digits, where nvidia-smi has eight.
func linuxAddress(address string) string {
	return survey.Find(strings.ToLower(address), `^0*([0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.\d)$`)
}

// runSMI also looks where containers and WSL keep the tool, which is not always on the PATH.
func (v Vendor) runSMI(ctx context.Context, args ...string) (string, error) {
	tool := survey.FirstTool("nvidia-smi",
		v.Root.Path("/usr/local/nvidia/bin/nvidia-smi"), v.Root.Path("/usr/lib/wsl/lib/nvidia-smi"))
	if tool == "" {
		return "", exec.ErrNotFound
	}
	return survey.RunTool(ctx, nil, tool, args...)
}

// querySMI returns the rows of nvidia-smi's answer that have all the columns, also when it fails.
func (v Vendor) querySMI(ctx context.Context, subject string, columns ...string) ([][]string, error) {
	output, err := v.runSMI(ctx, subject+"="+strings.Join(columns, ","), "--format=csv,noheader,nounits")
	var rows [][]string
	for line := range strings.Lines(output) {
		if row := strings.Split(strings.TrimSpace(line), ", "); len(row) == len(columns) {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// mebibytes reads "[N/A]" as 0.
func mebibytes(figure string) repro.Size {
	number, _ := strconv.ParseInt(figure, 10, 64)
	return repro.Size(number << 20)
}
