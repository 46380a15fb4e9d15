package views

import (
	"gpurepro/internal/sweep"
	"gpurepro/store"
)

// SweepPath is the address of a report's page with one of its sweeps.
func SweepPath(s store.Sweep) string { return "/r/" + s.ReportID + "?sweep=" + s.ID }

// PointPath is the address of the run that stands for a point.
func PointPath(point sweep.Point) string { return runPath(point.Report, point.Run) }
