package views

import (
	"fmt"
	"net/url"

	"gpurepro/repro"
	"gpurepro/store"
)

func runPath(reportID, runID string) string { return "/r/" + reportID + "/runs/" + runID }
func comparePath(a, b store.Run) string     { return "/compare?a=" + a.ID + "&b=" + b.ID }

// PinnedPath is the address of one run, which stays the same when the report's permalink leads to a newer run.
func PinnedPath(run store.Run) string { return runPath(run.ReportID, run.ID) }

func filePath(reportID, name string) string {
	return (&url.URL{Path: "/r/" + reportID + "/files/" + name}).EscapedPath()
}

func (p ReportPage) pinned() string              { return runPath(p.Report.ID, p.Run.ID) }
func (p ReportPage) download(name string) string { return "/api/v1/runs/" + p.Run.ID + "/" + name }

// logPath leads to a line in the full log, or with line 0 to the step's beginning.
func (p ReportPage) logPath(step, line int) string {
	if line == 0 {
		return fmt.Sprintf("%s/log?step=%d", p.pinned(), step)
	}
	return fmt.Sprintf("%s/log?step=%d&line=%d#%s", p.pinned(), step, line, lineID(step, line))
}

// clueLink leads to a deciding line. An ended run's page has every such line that was stored, so the link stays on
// that page.
func (p ReportPage) clueLink(step, line int) string {
	switch {
	case !p.Run.State.Ended():
		return p.logPath(step, line)
	case line == 0 || !lineIsStored(p.Record.Step(step), line):
		return "#" + stepID(step)
	default:
		return "#" + lineID(step, line)
	}
}

// lineIsStored is false for a line that was past the log limit.
func lineIsStored(step *repro.Step, number int) bool {
	if step.End.DroppedBytes == 0 {
		return true
	}
	for line := range step.Lines() {
		if line.Number >= number {
			return line.Number == number
		}
	}
	return false
}
