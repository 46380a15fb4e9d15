package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// maxRunsPerPage is the most that ?limit may ask for, and its default.
const maxRunsPerPage = 200

// runs lists all of a report's runs, newest first, a page at a time.
func (h *apiHandlers) runs(w http.ResponseWriter, r *http.Request) error {
	query, reportID := r.URL.Query(), r.PathValue("report")
	asked := cmp.Or(query.Get("limit"), strconv.Itoa(maxRunsPerPage))
	limit, err := strconv.Atoi(asked)
	if err != nil || limit < 1 || limit > maxRunsPerPage {
		return refuse(http.StatusBadRequest, "limit must be a number from 1 to %d, not %.40q", maxRunsPerPage, asked)
	}
	stored, more, err := h.store.RunsBefore(r.Context(), reportID, query.Get("before"), limit)
	if err != nil {
		return err
	}
	var page struct {
		Runs []runJSON `json:"runs"`
		Next string    `json:"next,omitempty"`
	}
	page.Runs, err = h.runsJSON(r.Context(), stored)
	if err != nil {
		return err
	}
	slices.Reverse(page.Runs)
	if more && len(stored) > 0 {
		next := url.Values{"before": {stored[len(stored)-1].ID}, "limit": {strconv.Itoa(limit)}}
		page.Next = h.baseURL + "/api/v1/reports/" + reportID + "/runs?" + next.Encode()
	}
	return writeJSON(w, http.StatusOK, page)
}
