package runner

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"syscall"

	"gpurepro/runner/internal/gpu/drm"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/survey"
)

// shortUUID matches a GPU's, of which a list of visible devices may have only the start.
var shortUUID = regexp.MustCompile(`(?i)(GPU|MIG)-[^,]*`)

// describeGPUs passes row each seat's GPU, and each card that would have one if it could be opened.
func (r *Runner) describeGPUs(row func(label, value string)) {
	for _, s := range r.seats {
		label := fmt.Sprint("GPU ", s.GPU)
		switch {
		case !s.Machine.HasGPU():
			row("GPU", "none")
		case s.Problem != "":
			row(label, fmt.Sprintf("%s, which failed its health check: %s", s.Machine, s.Problem))
		default:
			row(label, s.Machine.String())
		}
	}
	for _, card := range drm.Cards(thisMachine, "amdgpu", "i915", "xe") {
		if err := card.Check(); os.IsPermission(err) {
			const advice = "run sudo usermod -aG render $USER, and log in again"
			row("Unused GPU", "you may not open "+card.Node+"; "+advice)
		}
	}
}

// SandboxRemedy lists the shell commands that should give the machine a sandbox, if it has none and any are known.
func (r *Runner) SandboxRemedy() []string {
	if r.sandboxProblem == nil {
		return nil
	}
	return sandbox.Remedy(thisMachine)
}

// DescribeHardware passes row what a maintainer needs in order to see why a GPU was not found, or does not work.
func (r *Runner) DescribeHardware(row func(label, value string)) {
	switch {
	case thisMachine.IsWSL():
		row("Platform", "WSL")
	case thisMachine.IsJetson():
		row("Platform", "Jetson")
	}
	row("CPU", r.seats[0].Machine.CPU)
	row("Run as root", fmt.Sprint(os.Geteuid() == 0))
	for _, d := range r.gpus {
		const format = "%s, driver %s, architecture %q, memory %s"
		row(fmt.Sprint("GPU ", d.Index), fmt.Sprintf(format, d.Name, d.Driver, d.Capability, d.Memory))
	}
	for _, card := range drm.DisplayControllers(thisMachine) {
		row("PCI device", card)
	}
	if version := survey.Find(thisMachine.Text("/proc/driver/nvidia/version"), `\s(\d+\.\d+[\d.]*)\s`); version != "" {
		row("NVIDIA's module", version)
	}
	nodes := thisMachine.Glob(sandboxConfig(r.options, nil).DeviceNodes...)
	slices.Sort(nodes)
	for _, node := range slices.Compact(nodes) {
		row("Device node", describeNode(node))
	}
	for _, setting := range r.ownersSettings() {
		row("Setting", setting)
	}
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"} {
		if value, set := os.LookupEnv(name); set {
			row("Setting", name+"="+shortUUID.ReplaceAllString(value, "$1-…"))
		}
	}
}

func describeNode(node string) string {
	const readAndWrite = 6
	var mode fs.FileMode
	if info, err := os.Stat(thisMachine.Path(node)); err == nil {
		mode = info.Mode()
	}
	if err := syscall.Access(thisMachine.Path(node), readAndWrite); err != nil {
		return fmt.Sprintf("%s %s (%v)", node, mode, err)
	}
	return fmt.Sprint(node, " ", mode)
}

// Anonymous returns a text without the names of the machine, its owner, their folders and their cards.
func (r *Runner) Anonymous(text string) string {
	return r.redactor.String(ownersSecrets(false).String(withoutPrivatePaths(text)))
}
