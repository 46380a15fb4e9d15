package views

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"gpurepro/internal/details"
	"gpurepro/internal/stackview"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/summary"
	"gpurepro/web/internal/timeline"
)

// A ReportPage shows one run of a report.
type ReportPage struct {
	Page
	Report store.Report
	Run    store.Run
	Record *repro.Record // always has Repro and Values; no Start while the run waits
	Seq    int64         // of the last event in Record
	Runs   []store.Run   // the report's latest, newest first

	Version string // the report's, from before the rest was read; without one, the page does not follow the report

	Timeline *Timeline // if nil, it is drawn from the spans in Record

	Standings []store.Run  // the report's latest verdict on each configuration
	Locks     []repro.Lock // the report's
	MayPick   bool         // the run has no symptom, and the viewer may pick one

	Sweeps    []summary.Sweep // the report's, with the one that leads first
	PointOf   *summary.Sweep  // the sweep that the report is a point of, if any
	MayCancel bool

	Shrinking Shrinking
	Forking   Forking

	Actions templ.Component // buttons by the title; may be nil, like the next two
	Extras  templ.Component // sections after the first screen, each a <section class="section"> with an h2
	Share   templ.Component // the body of the section "Share", which has its heading already
}

func (p ReportPage) layoutPage() Page {
	page := p.Page
	page.Head = reportHead(p.Head)
	page.Scripts = append(slices.Clip(p.Scripts), "report.js")
	return page
}

// about splits the description into an opening paragraph, if it has one, and the rest.
func (p ReportPage) about() (opening, rest string) {
	text := strings.TrimSpace(p.Record.Repro.About)
	opening, rest, _ = strings.Cut(text, "\n\n")
	if len(opening) > 600 || strings.Contains(opening, "```") || strings.IndexAny(opening, "#-*>|~") == 0 {
		return "", text
	}
	return opening, strings.TrimSpace(rest)
}

// A reportPart is a section with its entry in the page's navigation.
type reportPart struct {
	id, title string
	body      templ.Component
}

// evidence is all that a report page works out before it renders.
type evidence struct {
	ReportPage
	result   repro.Result
	software []details.Item
	timeline *Timeline
	memory   []caseMemory
	peaks    []judgedPeak
	messages []source.Message
	stacks   []stackview.Case
	kept     []repro.KeptFiles
	withheld map[string]string // why the page does not show a file
}

// newEvidence has only the result so far, which is enough for the summary and the log.
func newEvidence(p ReportPage) evidence {
	result := p.Record.Progress(p.Run.Result)
	if len(result.Cases) == 0 {
		result.Cases = p.Record.Result().Cases // The page lists the cases even of a run that never began.
	}
	e := evidence{
		ReportPage: p, result: result, software: details.Software(result.Cases), stacks: stackview.Cases(result),
		timeline: &Timeline{},
	}
	if len(e.stacks) > 0 { // Their frames link to the source.
		e.withheld = withheldFiles(p.Record.Repro.Files)
	}
	return e
}

func gatherEvidence(p ReportPage) evidence {
	e := newEvidence(p)
	if p.Run.State.Ended() {
		e.kept = p.Record.KeptFiles(e.result)
		e.messages = source.Messages(p.Record)
		e.timeline = p.Timeline
		if e.timeline == nil {
			e.timeline = DrawTimeline(timeline.Of(p.Record), e.result)
		}
		e.memory = caseMemories(p.Record, e.result)
		e.peaks = judgedPeaks(p.Record, e.result)
	}
	return e
}

// parts lists the page's sections. The memory panel or the timeline comes first if it explains the bug.
func (e evidence) parts() []reportPart {
	var parts []reportPart
	add := func(shown bool, id, title string, body templ.Component) {
		if shown {
			parts = append(parts, reportPart{id: id, title: title, body: body})
		}
	}
	_, about := e.about()
	live := !e.Run.State.Ended()
	executed := slices.ContainsFunc(e.Record.Steps, func(s *repro.Step) bool { return !s.Build })
	memoryLeads := len(e.peaks) > 0 || slices.ContainsFunc(e.memory, func(m caseMemory) bool { return m.decisive })
	add(memoryLeads, "memory", "Memory and threads", memoryPart(e))
	add(e.timeline.explains(), "timeline", "Timeline", timelinePart(e))
	add(!live && about != "", "about", "About this bug", aboutPart(about))
	add(live || len(e.Record.Steps) > 0, "log", "Log", logPart(e))
	add(len(e.stacks) > 0, "stacks", "Stacks", stacksPart(e))
	add(len(e.kept) > 0, "artifacts", "Artifacts", artifactsPart(e))
	add(!e.timeline.explains() && len(e.timeline.traces) > 0, "timeline", "Timeline", timelinePart(e))
	add(!memoryLeads && (live || executed), "memory", "Memory and threads", memoryPart(e))
	add(live && about != "", "about", "About this bug", aboutPart(about))
	add(true, "source", "Source", sourcePart(e))
	add(len(e.result.Code) > 0, "generated-code", "Generated code", codePart(e))
	add(e.Shrinking.Original != nil, "cut", "What was cut", cutPart(e))
	add(!live && len(e.software)+len(e.Record.Locks()) > 0, "software", "Software", softwarePart(e))
	add(live || e.machine() != nil, "machine", "Machine", machinePart(e.ReportPage))
	add(len(e.Standings) > 0, "configurations", "Configurations", matrix(e.Record.Repro, e.Standings))
	add(len(e.Forking.Listed) > 0, "forks", "Forks", forksPart(e.ReportPage))
	add(len(e.Runs) > 1, "runs", "Runs", runsPart(e.ReportPage))
	add(e.Share != nil, "share", "Share", e.Share)
	return parts
}
