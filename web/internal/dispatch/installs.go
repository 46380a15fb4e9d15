package dispatch

import (
	"slices"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/toolkits"
	"gpurepro/repro"
	"gpurepro/store"
)

// lacks returns the needs that the seat's facts rule out, except for those that an install may meet.
func (s *seat) lacks(report *store.Report) []repro.Need {
	lacks := s.Machine.Lacks(report.Needs)
	if !s.link.hello.Installs {
		return lacks
	}
	// Conda packages may bring a driver or nvcc. Only the agent reads their names, and it declines if not.
	conda := slices.Contains(report.Features, repro.Feature(pkgspec.Conda))
	return slices.DeleteFunc(lacks, func(need repro.Need) bool {
		switch kind, _ := need.Split(); repro.Need(kind) {
		case repro.NeedOpenCL, repro.NeedVulkan:
			return conda
		case repro.NeedGPU:
			return conda && s.Machine.HasGPU()
		case repro.NeedCUDA:
			return s.Machine.MayRunCUDA() && (conda || s.installsToolkit(report.Needs))
		}
		return false
	})
}

// installsToolkit is true only for a GPU's first seat, and only if none of the GPU's own toolkits will do.
// Otherwise "run everywhere" would run the same pair of GPU and toolkit once for each seat.
func (s *seat) installsToolkit(needs []repro.Need) bool {
	bounds, _ := toolkits.Wanted(needs, "")
	ofGPU := slices.DeleteFunc(slices.Clone(s.link.seats), func(other *seat) bool { return other.GPU != s.GPU })
	served := slices.ContainsFunc(ofGPU, func(other *seat) bool { return bounds.Allow(other.Machine.UsableToolkit()) })
	return !served && ofGPU[0] == s && len(toolkits.Usable(s.Machine, bounds)) > 0
}
