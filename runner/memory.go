package runner

import (
	"fmt"

	"gpurepro/repro"
	"gpurepro/runner/internal/step"
)

// measureMemory takes more trouble over the figures that a verdict will read. That can slow a program down, so other
// steps are only sampled, and their GPU memory is polled often only where no verdict is at stake.
func (r *recorder) measureMemory(s *step.Step, begin repro.Begin) {
	judged := judgedMemory(r.job.Repro, begin.Case)
	s.Command.ExactPeaks = judged[repro.AddressSpace] || judged[repro.ResidentMemory]
	if r.seat.Machine.HasGPU() {
		s.GPUMemory = &step.GPUMemoryPoll{
			Vendor: vendorOf(r.seat.gpu), Often: begin.Traced, Judged: judged[repro.GPUMemory],
		}
	}
}

// judgedMemory returns the kinds of memory that a verdict reads from a case's attempts, for its own symptoms or to
// compare another case with.
func judgedMemory(r *repro.Repro, caseName string) map[repro.MemoryKind]bool {
	kinds := map[repro.MemoryKind]bool{}
	for _, c := range r.Cases {
		for _, s := range c.Conditions() {
			if s.Memory != nil && (c.Name == caseName || s.Memory.RelativeTo == caseName) {
				kinds[s.Memory.Of] = true
			}
		}
	}
	return kinds
}

// DescribeMemoryLimit gives the limit, and how memory is counted against it, in words for the machine's owner.
func (r *Runner) DescribeMemoryLimit() string {
	switch {
	case !r.box.Sandboxed():
		return fmt.Sprintf("%s, counted through /proc", r.options.Memory)
	case r.cgroupProblem != nil:
		return fmt.Sprintf("%s, counted through /proc, since %v", r.options.Memory, r.cgroupProblem)
	}
	return fmt.Sprintf("%s, counted through a cgroup", r.options.Memory)
}
