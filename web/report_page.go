package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/cache"
	"gpurepro/web/internal/picker"
	"gpurepro/web/internal/views"
)

// reportHandlers shows reports and their runs: as pages, as downloads, for sharing, and side by side.
type reportHandlers struct {
	store    *store.Store
	loader   *loader
	cache    *cache.Cache
	failures failures
	baseURL  string
}

func (h *reportHandlers) page(w http.ResponseWriter, r *http.Request) error {
	var response *cache.Response
	var err error
	if callerOf(r).Anonymous() { // everyone else sees buttons of their own
		key := h.cache.ReportKey(r.PathValue("report"), r.URL.Path+"?"+r.URL.Query().Get("run"))
		response, err = h.cache.Get(key, func() (*cache.Response, bool, error) {
			// Others may be waiting for this page, so it is finished even if its first reader leaves.
			return h.renderReport(r.WithContext(context.WithoutCancel(r.Context())))
		})
	} else {
		response, _, err = h.renderReport(r)
	}
	if err != nil {
		return err
	}
	return sendPrepared(w, r, response)
}

// renderReport also says whether the run and the leading sweep have ended, since only then may the page be cached.
func (h *reportHandlers) renderReport(r *http.Request) (response *cache.Response, ended bool, err error) {
	version, err := h.currentVersion(r.Context(), r.PathValue("report"))
	if err != nil {
		return nil, false, err
	}
	html, err := h.renderRun(r, allEvidence, func(p views.ReportPage) (templ.Component, error) {
		p.Version = string(version.Body)
		p.Sweeps, err = h.loader.sweeps(r.Context(), p.Report)
		if err != nil {
			return nil, err
		}
		ended = p.Run.State.Ended() && (len(p.Sweeps) == 0 || p.Sweeps[0].State.Ended())
		return h.completeReport(r, p)
	})
	if err != nil {
		return nil, false, err
	}
	return cache.NewResponse(htmlType, html), ended, nil
}

// completeReport adds what surrounds the evidence.
func (h *reportHandlers) completeReport(r *http.Request, p views.ReportPage) (templ.Component, error) {
	var err error
	p.Runs, err = h.store.AbridgedRuns(r.Context(), p.Report.ID)
	if err != nil {
		return nil, err
	}
	p.Standings, err = h.store.Standings(r.Context(), p.Report.ID)
	if err != nil {
		return nil, err
	}
	p.Locks, err = h.store.Locks(r.Context(), p.Report.ID)
	if err != nil {
		return nil, err
	}
	if p.MayPick {
		p.Extras = views.SymptomPicker(p)
	}
	p.PointOf, err = h.loader.sweepOfPoint(r.Context(), p.Report.SweepID)
	if err != nil {
		return nil, err
	}
	if err := h.addShrinking(r, &p); err != nil {
		return nil, err
	}
	viewer := callerOf(r)
	p.Forking, err = h.forking(r.Context(), p.Report, viewer)
	if err != nil {
		return nil, err
	}
	p.MayCancel = viewer.MayCancel(p.Report)
	hasMachine, err := h.store.HasAgent(r.Context(), viewer.ID)
	if err != nil {
		return nil, err
	}
	p.Actions = templ.Join(views.SweepButton(p, viewer), views.ShrinkButton(p),

		views.OwnMachineButton(p.Report, viewer, hasMachine), views.ReportActions(p.Report, p.Run, viewer))
	if p.PointOf != nil {
		p.Actions = views.PointActions(p.Report, p.Run, viewer)
	}
	p.Head, p.Share = h.sharing(p)
	return views.Report(p), nil
}

func (h *reportHandlers) logPage(w http.ResponseWriter, r *http.Request) error {
	kinds := []repro.EventKind{repro.OutputEvent}
	html, err := h.renderRun(r, kinds, func(p views.ReportPage) (templ.Component, error) {
		log, err := views.NewLogPage(p, r.URL.Query())
		return views.Log(log), err
	})
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, htmlType, html)
}

// renderRun renders a view of the run that the address names, with the given kinds of evidence.
func (h *reportHandlers) renderRun(
	r *http.Request, kinds []repro.EventKind, view func(views.ReportPage) (templ.Component, error),
) (html []byte, err error) {
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return nil, err
	}
	if !run.State.Ended() {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind repro.EventKind) bool {
			return !slices.Contains(liveEvidence, kind)
		})
	}
	drawn, cached := h.loader.timelines.Get(run.ID)
	if cached {
		kinds = withoutSpans(kinds)
	}
	err = h.loader.withEvidence(r.Context(), run, kinds, func(record *repro.Record, last int64) (err error) {
		if slices.Contains(kinds, repro.SpanEvent) {
			drawn, err = h.loader.drawTimeline(r.Context(), run, record)
			if err != nil {
				return err
			}
		}
		component, err := view(views.ReportPage{
			Page: page(r, report.Title), Report: report, Run: h.loader.describe(run, record), Record: record, Seq: last,
			Timeline: drawn,
			MayPick:  callerOf(r).MayPickSymptom(report) && picker.Applies(record.Repro, run.Verdict),
		})
		if err == nil {
			html, err = renderBytes(r, component)
		}
		return err
	})
	return html, err
}
