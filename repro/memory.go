package repro

import (
	"fmt"
	"time"
)

// MemoryKind says which memory of a process is meant.
type MemoryKind string

// The kinds of memory.
const (
	AddressSpace   MemoryKind = "address-space"
	ResidentMemory MemoryKind = "resident"
	GPUMemory      MemoryKind = "gpu"
)

// Describe names the kind for a reader.
func (k MemoryKind) Describe() string {
	return map[MemoryKind]string{
		AddressSpace: "address space", ResidentMemory: "resident memory", GPUMemory: "GPU memory",
	}[k]
}

// Memory holds when the peak of an attempt's largest process is above a bound.
type Memory struct {
	Of         MemoryKind `json:"of"`
	Above      string     `json:"above"`                 // a size or, with RelativeTo, a number or "$param"
	RelativeTo string     `json:"relative_to,omitempty"` // a case whose median peak divides this one
}

// A Peak is the most of one kind of memory that any one process of a step was seen to have.
type Peak struct {
	Bytes Size `json:"bytes"`
	// Exact says that the kernel kept this figure to the end. Any other is a lower bound.
	Exact bool `json:"exact,omitempty"`
	// Sampled is for how long the figure was read again and again, with no long gap.
	Sampled time.Duration `json:"sampled,omitempty"`
}

// leastSampled is how long a lower bound must have been sampled before it may stand for the peak.
const leastSampled = time.Second

// Reliable reports whether the figure may show that a program stayed below a bound.
func (p Peak) Reliable() bool { return p.Exact || p.Sampled >= leastSampled }

func (m Memory) measure(end *End) (float64, bool) {
	peak := end.Peaks[m.Of]
	return float64(peak.Bytes), peak.Reliable()
}

func (j judge) readMemory(m Memory, end *End) reading {
	peak, measured := end.Peaks[m.Of]
	if !measured {
		return unmeasured(Clue{Remark: fmt.Sprintf("its %s could not be measured", m.Of.Describe())})
	}
	found := fmt.Sprintf("the peak %s, %s,", m.Of.Describe(), peak.Bytes)
	bound, _ := ParseSize(m.Above)
	holds, wanted := peak.Bytes > bound, "above "+bound.String()
	if m.RelativeTo != "" {
		median := j.median(m, m.RelativeTo, m.measure)
		if median == 0 {
			return unmeasured(Clue{Remark: m.RelativeTo + " gave no reliable peak to divide by"})
		}
		holds = j.within(float64(peak.Bytes)/median, m.Above, "")
		wanted = fmt.Sprintf("above %s times the %s of %s", j.bound(m.Above), Size(median), m.RelativeTo)
	}
	if !holds && !peak.Reliable() {
		return unmeasured(Clue{Remark: fmt.Sprintf("the program ended too soon for its peak %s to be known "+
			"(at least %s); have it sleep for %s while it holds the memory",
			m.Of.Describe(), peak.Bytes, 2*leastSampled)})
	}
	return reading{holds: holds, clues: []Clue{{Remark: found + isOrIsNot(holds) + wanted}}}
}
