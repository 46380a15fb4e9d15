package step

import (
	"gpurepro/repro"
	"gpurepro/runner/internal/exitwatch"
)

// withFinalPeaks improves the sampled peaks with what the supervisor read as processes ended.
func withFinalPeaks(peaks map[repro.MemoryKind]repro.Peak, final exitwatch.Peaks) map[repro.MemoryKind]repro.Peak {
	for kind, bytes := range map[repro.MemoryKind]int64{
		repro.AddressSpace: final.AddressSpace, repro.ResidentMemory: final.Resident,
	} {
		if final.Complete {
			peaks[kind] = repro.Peak{Bytes: repro.Size(bytes), Exact: true}
		} else if sampled := peaks[kind]; repro.Size(bytes) > sampled.Bytes {
			peaks[kind] = repro.Peak{Bytes: repro.Size(bytes), Sampled: sampled.Sampled}
		}
	}
	return peaks
}
