package web

import (
	"net/http"

	"gpurepro/repro"
	"gpurepro/web/internal/views"
)

// reviewsPerPage is how many reports the review page shows. It is small, since each comes with its code.
const reviewsPerPage = 5

func (h *browseHandlers) review(w http.ResponseWriter, r *http.Request) error {
	first, waiting, err := h.store.OpenRuns(r.Context(), repro.AwaitingApproval, reviewsPerPage)
	if err != nil {
		return err
	}
	var reviews []views.Review
	for _, entry := range first {
		code, err := h.store.Repro(r.Context(), entry.Report)
		if err != nil {
			return err
		}
		reviews = append(reviews, views.Review{Entry: entry, Repro: code})
	}
	return render(w, r, http.StatusOK, views.ReviewQueue(page(r, "Review"), reviews, waiting))
}
