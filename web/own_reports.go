package web

import (
	"net/http"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

// ownReportsPerPage is how many of an account's reports a page lists.
const ownReportsPerPage = 50

// findOwnReports reads the page of the caller's reports that the query names.
func findOwnReports(r *http.Request, db *store.Store) (views.OwnReports, error) {
	own := views.OwnReports{Number: pageNumber(r.URL.Query().Get("page"))}
	// One report more than is shown tells whether there is a next page.
	entries, err := db.OwnReports(r.Context(), callerOf(r).ID, (own.Number-1)*ownReportsPerPage, ownReportsPerPage+1)
	own.Entries, own.More = entries[:min(len(entries), ownReportsPerPage)], len(entries) > ownReportsPerPage
	return own, err
}

func (h *browseHandlers) ownReports(w http.ResponseWriter, r *http.Request) error {
	own, err := findOwnReports(r, h.store)
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, views.MyReports(page(r, "My reports"), own))
}

type ownReportJSON struct {
	ID       string        `json:"id"`
	URL      string        `json:"url"`
	Title    string        `json:"title"`
	Approved bool          `json:"approved"`
	Unlisted bool          `json:"unlisted"`
	State    repro.State   `json:"state"`
	Verdict  repro.Verdict `json:"verdict,omitempty"`
}

func (h *apiHandlers) ownReports(w http.ResponseWriter, r *http.Request) error {
	own, err := findOwnReports(r, h.store)
	if err != nil {
		return err
	}
	reports := []ownReportJSON{}
	for _, e := range own.Entries {
		reports = append(reports, ownReportJSON{
			ID: e.Report.ID, URL: h.baseURL + "/r/" + e.Report.ID, Title: e.Report.Title,
			Approved: e.Report.Approved, Unlisted: e.Report.Unlisted, State: e.Run.State, Verdict: e.Run.Verdict,
		})
	}
	return writeJSON(w, http.StatusOK, map[string]any{"reports": reports, "more": own.More})
}
