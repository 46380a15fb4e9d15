package cuda

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// testProgram runs a kernel on each GPU that it can see. Its source is runner/cuprobe.
const testProgram = "gpurepro-cuprobe"

// A testReport is what testProgram prints.
type testReport struct {
	GPUs []struct {
		UUID       string     `json:"uuid"`
		Name       string     `json:"name"`
		Capability string     `json:"capability"`
		Memory     repro.Size `json:"memory"`
		Problem    string     `json:"problem"`
	} `json:"gpus"`
}

// SelfTest runs testProgram. Where there is none that loads, a GPU passes if nvidia-smi lists it.
func (v Vendor) SelfTest(ctx context.Context, device gpu.Device) error {
	tested, err := testDevices(ctx, visibleVariable+"="+device.Selector)
	switch {
	case err != nil:
		return err
	case len(tested) > 0 && tested[0].Problem != "":
		return errors.New(tested[0].Problem)
	case len(tested) == 0 && !v.stillLists(ctx, device):
		return errors.New("nvidia-smi no longer lists the GPU")
	}
	return nil
}

// testDevices returns no devices and no error where testProgram is not installed, or cannot load.
func testDevices(ctx context.Context, env ...string) ([]gpu.Device, error) {
	self, _ := os.Executable()
	tool := survey.FirstTool(filepath.Join(filepath.Dir(self), testProgram), testProgram)
	if tool == "" {
		return nil, nil
	}
	output, err := survey.RunTool(ctx, env, tool)
	if cannotLoad(tool, err) {
		return nil, nil
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(failed.Stderr)))
	}
	var report testReport
	if err == nil {
		err = json.Unmarshal([]byte(output), &report)
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", testProgram, err)
	}
	var devices []gpu.Device
	for _, found := range report.GPUs {
		devices = append(devices, gpu.Device{
			API: repro.NeedCUDA, UUID: found.UUID, Name: found.Name,
			Capability: found.Capability, Memory: found.Memory, Problem: found.Problem,
		})
	}
	return devices, nil
}

// cannotLoad reports whether a program was built for another CPU, a newer driver or a newer C library, which says
// nothing of the GPU. The dynamic linker starts each of its complaints with the program's path.
func cannotLoad(tool string, err error) bool {
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return strings.HasPrefix(string(failed.Stderr), tool+": ")
	}
	_, didNotStart := errors.AsType[*fs.PathError](err)
	return didNotStart
}
