package summary

import (
	"slices"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
)

// A Sweep is what pages, posts and cards say of a sweep.
type Sweep struct {
	store.Sweep
	Sample store.Run // one of its runs, for the machine; empty until one has begun
}

// Answering gives the first of the sweeps if that has an answer, and otherwise nil.
func Answering(sweeps ...Sweep) *Sweep {
	if len(sweeps) == 0 || !sweeps[0].HasAnswer() {
		return nil
	}
	return &sweeps[0]
}

// HasAnswer reports whether the sweep has ended with something to say about the bug.
func (s Sweep) HasAnswer() bool {
	isJudged := func(p sweep.Point) bool { return p.Verdict.ShowedBug() || p.Verdict == repro.NotReproduced }
	return s.State.Ended() && len(s.Changes) > 0 || s.State == repro.Finished && slices.ContainsFunc(s.Points, isJudged)
}

// Rank is lowest for the sweep that a report should lead with. A confirmed change keeps its place while
// other sweeps run, since the report's link may have been posted for it.
func (s Sweep) Rank() int {
	switch {
	case s.State == repro.Finished && len(s.Changes) > 0:
		return 0
	case s.State.Ended() && len(s.Changes) > 0:
		return 1
	case !s.State.Ended():
		return 2
	case s.HasAnswer():
		return 3
	}
	return 4
}

// Varied names the package or parameter for a reader.
func (s Sweep) Varied() string {
	if s.Plan.Kind == sweep.Toolkit {
		return "CUDA"
	}
	return s.Plan.Name
}

// LabelOf names the point that has the given report, as in "pocl 5.0".
func (s Sweep) LabelOf(reportID string) string {
	if i := slices.IndexFunc(s.Points, func(p sweep.Point) bool { return p.Report == reportID }); i >= 0 {
		return s.Plan.Label(s.Points[i].Value)
	}
	return s.Plan.Label(sweep.Original)
}

// Machine describes what all points had in common. It is empty until one has begun.
func (s Sweep) Machine() string {
	if s.Sample.Machine == nil {
		return ""
	}
	machine := *s.Sample.Machine
	if !s.Plan.Kind.IsParam() { // Each point may have brought its own.
		machine.Toolkit, machine.OpenCL, machine.Devices = "", nil, nil
		machine.Used = slices.DeleteFunc(slices.Clone(machine.Used), func(d repro.Device) bool {
			return d.Kind == repro.CPUDevice
		})
		if len(machine.Used) < len(s.Sample.Machine.Used) && len(machine.Used) == 0 {
			machine.GPU = "" // The points ran on the CPU.
		}
	}
	return machine.String()
}

// PointStatus is the word beside a point's value.
type PointStatus string

// The statuses of a point.
const (
	PointBug          PointStatus = "bug"
	PointIntermittent PointStatus = "sometimes"
	PointClean        PointStatus = "clean"
	PointSkipped      PointStatus = "skipped"
	PointWaiting      PointStatus = "waiting"
	PointRunning      PointStatus = "running"
	PointNotRun       PointStatus = "not run"
)

// Status says what is known of a point.
func (s Sweep) Status(p sweep.Point) PointStatus {
	switch {
	case p.Verdict == repro.Reproduced:
		return PointBug
	case p.Verdict == repro.Intermittent:
		return PointIntermittent
	case p.Verdict == repro.NotReproduced:
		return PointClean
	case p.State == repro.Cancelled && s.State == repro.Cancelled: // The sweep's own reason says why.
		return PointNotRun
	case p.Skipped != "":
		return PointSkipped
	case s.State.Ended():
		return PointNotRun
	case p.State == repro.Running:
		return PointRunning
	}
	return PointWaiting
}

// IsConfirming reports whether a point is a side of a change that reruns have yet to confirm.
func (s Sweep) IsConfirming(p sweep.Point) bool {
	return !s.State.Ended() &&
		slices.ContainsFunc(s.Unsettled, func(c sweep.Change) bool { return c.From == p.Value || c.To == p.Value })
}

// VersionChange says what became of another package across a change.
func VersionChange(c sweep.PackageChange) string {
	switch {
	case c.From == "":
		return c.To + " added"
	case c.To == "":
		return c.From + " removed"
	}
	return c.From + " → " + c.To
}
