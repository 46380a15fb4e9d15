package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/compare"
	"gpurepro/web/internal/views"
)

// comparisonChoices is how many runs of each chosen report the page offers, and how many recent reports.
const comparisonChoices = 30

func (h *reportHandlers) comparePage(w http.ResponseWriter, r *http.Request) error {
	ctx, query := r.Context(), r.URL.Query()
	p := views.ComparePage{
		Page: page(r, "Compare two runs"),
		A:    strings.TrimSpace(query.Get("a")),
		B:    strings.TrimSpace(query.Get("b")),
	}
	status := http.StatusOK
	var runs []store.Run
	for _, given := range slices.DeleteFunc([]string{p.A, p.B}, func(given string) bool { return given == "" }) {
		if run, err := h.runByLinkOrID(ctx, given); err != nil {
			status, p.Problem = h.failures.explain(r, err)
		} else {
			runs = append(runs, run)
		}
	}
	var err error
	p.Choices, err = h.runsToOffer(ctx, runs)
	if err == nil && len(runs) == 2 {
		p.Comparison, err = h.compare(ctx, runs[0], runs[1])
	}
	if err == nil && len(runs) == 2 && runs[0].SweepID == runs[1].SweepID {
		p.Sweep, err = h.loader.sweepOfPoint(ctx, runs[0].SweepID)
	}
	if err != nil {
		return err
	}
	return render(w, r, status, views.Compare(p))
}

// runByLinkOrID finds a run by its id or link, or by its report's.
func (h *reportHandlers) runByLinkOrID(ctx context.Context, given string) (store.Run, error) {
	id := given
	if link, err := url.Parse(given); err == nil {
		id = link.Query().Get("run")
		if id == "" {
			id = path.Base(strings.TrimSuffix(link.Path, "/log"))
		}
	}
	run, err := h.store.Run(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		_, err = h.store.Report(ctx, id)
		if err == nil {
			return h.store.LeadingRun(ctx, id)
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		err = refuse(http.StatusNotFound,
			"there is no run or report %.100q here; check that the link is complete", given)
	}
	return run, err
}

// runsToOffer lists the other runs of the chosen ones' reports, and then the latest listed reports.
func (h *reportHandlers) runsToOffer(ctx context.Context, chosen []store.Run) ([]store.Entry, error) {
	var entries []store.Entry
	for _, run := range chosen {
		report, err := h.store.Report(ctx, run.ReportID)
		if err != nil {
			return nil, err
		}
		siblings, err := h.store.AbridgedRuns(ctx, report.ID)
		if err != nil {
			return nil, err
		}
		for _, sibling := range siblings[:min(len(siblings), comparisonChoices)] {
			entries = append(entries, store.Entry{Report: report, Run: sibling})
		}
	}
	recent, err := h.store.RecentReports(ctx, comparisonChoices)
	seen := map[string]bool{}
	for _, run := range chosen {
		seen[run.ID] = true
	}
	return slices.DeleteFunc(append(entries, recent...), func(e store.Entry) bool {
		skip := seen[e.Run.ID] || e.Run.Verdict == ""
		seen[e.Run.ID] = true
		return skip
	}), err
}

// compare reserves memory for both runs at once. With two reservations, requests that each held their
// first could wait for each other for ever.
func (h *reportHandlers) compare(ctx context.Context, a, b store.Run) (*compare.Comparison, error) {
	kinds := []repro.EventKind{repro.OutputEvent, repro.SnapshotEvent}
	release, err := h.loader.reserveMemory(ctx, h.loader.quota.Address(ctx), kinds, a, b)
	if err != nil {
		return nil, err
	}
	defer release()
	var sides []compare.Side
	for _, run := range []store.Run{a, b} {
		record, _, err := h.store.Record(ctx, run, kinds...)
		if err != nil {
			return nil, err
		}
		sides = append(sides, compare.Side{Run: h.loader.describe(run, record), Record: record})
	}
	return new(compare.Runs(sides[0], sides[1])), nil
}
