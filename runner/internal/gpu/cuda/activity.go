package cuda

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// computeOnly matches the capabilities of chips that drive no desktop, such as the A100, H100 and B200.
var computeOnly = regexp.MustCompile(`^(8\.0|9\.0|10\.\d)$`)

// Activity tells nothing of a partition, since the driver names only the card that a process is on.
func (v Vendor) Activity(ctx context.Context, devices []gpu.Device) map[int]gpu.Activity {
	if _, found := v.jetsonGPU(); found {
		return v.jetsonActivity()
	}
	uses, err := v.Uses(ctx)
	if err != nil {
		return nil
	}
	var desktops map[string]gpu.Activity
	if slices.ContainsFunc(devices, func(d gpu.Device) bool { return !computeOnly.MatchString(d.Capability) }) {
		details, _ := v.runSMI(ctx, "-q", "-d", "PIDS,UTILIZATION")
		desktops = desktopActivity(details, v.Root.IsWSL())
	}
	all := map[int]gpu.Activity{}
	for _, device := range devices {
		activity, isDesktop := desktops[device.PCIAddress]
		if i := slices.IndexFunc(uses, func(u gpu.Use) bool { return u.GPU == device.UUID }); i >= 0 && !isDesktop {
			name := v.Root.Text(fmt.Sprint("/proc/", uses[i].Process, "/comm"))
			activity.Program = gpu.NameProcess(uses[i].Process, name)
		}
		if device.PartOf == "" {
			all[device.Index] = activity
		}
	}
	return all
}

const loadPattern = `(?im)^\s+Utilization\s+GPU\s*: (\d+) %`

var processDetails = regexp.MustCompile(`Process ID\s*: (\d+)\s+Type\s*: (\S+)\s+Name\s*:(.*)`)

// desktopActivity reads nvidia-smi -q, and gives by their addresses the GPUs on which some program draws.
// A program that draws, with or without a CUDA context, counts only through the load that it makes. Under WSL,
// Windows draws unseen.
func desktopActivity(details string, alwaysDraws bool) map[string]gpu.Activity {
	all := map[string]gpu.Activity{}
	for _, section := range strings.Split(details, "\nGPU ")[1:] {
		var activity gpu.Activity
		activity.Load, _ = strconv.Atoi(survey.Find(section, loadPattern))
		draws := alwaysDraws
		for _, process := range processDetails.FindAllStringSubmatch(section, -1) {
			if strings.Contains(process[2], "G") {
				draws = true
				continue
			}
			id, _ := strconv.Atoi(process[1])
			_, name := path.Split(survey.Find(process[3], `(\S+)`))
			activity.Program = gpu.NameProcess(id, name)
		}
		if address := linuxAddress(survey.Find(section, `^(\S+)`)); draws && address != "" {
			all[address] = activity
		}
	}
	return all
}
