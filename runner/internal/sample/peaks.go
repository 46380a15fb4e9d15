package sample

import (
	"time"

	"gpurepro/repro"
)

// longGap is the most time between two readings that still count as one stretch of sampling.
const longGap = 2 * maxInterval

// A peak is the highest reading of one kind of memory, with the longest stretch of time for which it was read.
type peak struct {
	repro.Peak
	stretchBegan, lastRead time.Duration
}

func (s *Sampler) notePeak(kind repro.MemoryKind, size repro.Size, at time.Duration) {
	if size == 0 {
		return
	}
	p, known := s.peaks[kind]
	if !known || at-p.lastRead > longGap {
		p.stretchBegan = at
	}
	p.Bytes, p.Sampled, p.lastRead = max(p.Bytes, size), max(p.Sampled, at-p.stretchBegan), at
	s.peaks[kind] = p
}

// notePeaks looks at every sample, also at those that are not sent.
func (s *Sampler) notePeaks(tree []status, at time.Duration) {
	clear(s.running)
	for _, process := range tree {
		s.running[process.id] = true
		if process.name != "sh" || !s.Command.IsShell(process.id) {
			s.notePeak(repro.AddressSpace, process.peak, at)
			s.notePeak(repro.ResidentMemory, process.residentPeak, at)
		}
	}
}

// SetGPUMemory takes the driver's latest figures, by process id. If they never name a process of ours, there is
// no peak: the driver may be giving the ids of another namespace.
func (s *Sampler) SetGPUMemory(figures map[int]repro.Size) {
	s.gpuMemory = figures
	for id, size := range figures {
		if s.running[id] {
			s.notePeak(repro.GPUMemory, size, s.Now())
		}
	}
}

// Peaks returns the most that any one process was seen to have. Each figure is a lower bound.
func (s *Sampler) Peaks() map[repro.MemoryKind]repro.Peak {
	peaks := map[repro.MemoryKind]repro.Peak{}
	for kind, p := range s.peaks {
		peaks[kind] = p.Peak
	}
	return peaks
}
