package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

const (
	// resultsPerPage is how many reports a page of results lists.
	resultsPerPage = 20
	// maxResultPages bounds the work of a search, since the database reads every result that it skips.
	maxResultPages = 500
	// maxNearMatches is how many near matches follow the last exact one.
	maxNearMatches = 10
)

func (h *browseHandlers) search(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	found := views.Results{
		Text: query.Get("q"), Number: min(pageNumber(query.Get("page")), maxResultPages),
		Filter: store.Filter{
			Verdict: repro.Verdict(query.Get("verdict")), GPU: query.Get("gpu"), Driver: query.Get("driver"),
		},
	}
	offset := (found.Number - 1) * resultsPerPage
	// One result more than is shown tells whether there is a next page.
	entries, err := h.store.Search(r.Context(), found.Text, found.Filter, offset, resultsPerPage+1)
	if err != nil {
		return err
	}
	found.Entries = entries[:min(len(entries), resultsPerPage)]
	found.More = len(entries) > resultsPerPage && found.Number < maxResultPages
	for i, entry := range found.Entries {
		found.Entries[i].Run, err = h.passingRun(r.Context(), entry.Run, found.Filter)
		if err != nil {
			return err
		}
	}
	if lastPage := len(entries) <= resultsPerPage && (len(entries) > 0 || found.Number == 1); lastPage {
		found.Near, err = h.nearMatches(r.Context(), found.Text, found.Filter)
		if err != nil {
			return err
		}
	}
	found.FilterChoices, err = h.store.FilterChoices(r.Context())
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, views.Search(page(r, "Search"), found))
}

func (h *browseHandlers) nearMatches(ctx context.Context, text string, f store.Filter) ([]store.NearMatch, error) {
	near, err := h.store.SearchNear(ctx, text, f, maxNearMatches)
	for i := 0; err == nil && i < len(near); i++ {
		near[i].Run, err = h.passingRun(ctx, near[i].Run, f)
	}
	return near, err
}

// passingRun finds a run for which a report passed the filter, since its leading run may say the opposite.
func (h *browseHandlers) passingRun(ctx context.Context, leading store.Run, f store.Filter) (store.Run, error) {
	passes := func(run store.Run) bool {
		m := run.Machine
		return run.Verdict != "" && run.Witnessed() && m != nil &&
			cmp.Or(f.Verdict, run.Verdict) == run.Verdict &&
			cmp.Or(f.GPU, m.GPU) == m.GPU && cmp.Or(f.Driver, m.Driver) == m.Driver
	}
	if f == (store.Filter{}) || passes(leading) {
		return leading, nil
	}
	runs, err := h.store.AbridgedRuns(ctx, leading.ReportID)
	if i := slices.IndexFunc(runs, passes); i >= 0 {
		return runs[i], nil
	}
	return leading, err
}
