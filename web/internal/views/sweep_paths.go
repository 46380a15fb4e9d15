package views

import (
	"gpurepro/internal/sweep"
	"gpurepro/store"
)

func sweepsPath(reportID string) string { return "/r/" + reportID + "/sweeps" }

// SweepPath is the address of a sweep's own page.
func SweepPath(s store.Sweep) string { return sweepsPath(s.ReportID) + "/" + s.ID }

// PointPath is the address of the run that stands for a point.
func PointPath(point sweep.Point) string { return runPath(point.Report, point.Run) }

func changePath(c sweep.Change) string { return "/compare?a=" + c.FromRun + "&b=" + c.ToRun }
