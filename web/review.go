package web

import (
	"errors"
	"net/http"

	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// reviewsPerPage is how many reports the review page shows. It is small, since each comes with its code.
const reviewsPerPage = 5

// reviewHandlers serves the queue of code that awaits approval, and the decisions on it.
type reviewHandlers struct {
	store    *store.Store
	actions  *actions.Service
	failures failures
}

func (h *reviewHandlers) page(w http.ResponseWriter, r *http.Request) error {
	queue := views.ReviewPage{Number: pageNumber(r.URL.Query().Get("page"))}
	if id := r.URL.Query().Get("decided"); id != "" {
		queue.Decided, _ = h.store.Report(r.Context(), id) // One that has been deleted since gets no note.
	}
	return h.renderQueue(w, r, http.StatusOK, queue)
}

// renderQueue shows the last page in place of one past the end, since decisions shorten the queue.
func (h *reviewHandlers) renderQueue(w http.ResponseWriter, r *http.Request, status int, p views.ReviewPage) error {
	p.Page = page(r, "Review")
	p.Pages = (p.Viewer.Reviews + reviewsPerPage - 1) / reviewsPerPage
	p.Number = max(min(p.Number, p.Pages), 1)
	reports, err := h.store.ReviewQueue(r.Context(), (p.Number-1)*reviewsPerPage, reviewsPerPage)
	if err != nil {
		return err
	}
	for _, report := range reports {
		code, err := h.store.Repro(r.Context(), report)
		if err != nil {
			return err
		}
		p.Reviews = append(p.Reviews, views.Review{Report: report, Repro: code})
	}
	return render(w, r, status, views.ReviewQueue(p))
}

func (h *reviewHandlers) approve(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	return h.showDecision(w, r, h.actions.Approve(r.Context(), callerOf(r), r.PathValue("report"), form.Get("hash")))
}

func (h *reviewHandlers) reject(w http.ResponseWriter, r *http.Request) error {
	if _, err := readForm(w, r); err != nil {
		return err
	}
	return h.showDecision(w, r, h.actions.Reject(r.Context(), callerOf(r), r.PathValue("report")))
}

// showDecision returns to where the button was: a page of the queue, or the report.
func (h *reviewHandlers) showDecision(w http.ResponseWriter, r *http.Request, refused error) error {
	reportID, inQueue := r.PathValue("report"), r.PostForm.Has("queue")
	queue := views.ReviewPage{Number: pageNumber(r.PostForm.Get("queue"))}
	switch {
	case refused == nil && inQueue:
		return redirect(w, r, views.ReviewPath(queue.Number)+"&decided="+reportID)
	case refused == nil:
		return redirect(w, r, "/r/"+reportID)
	case inQueue && (errors.Is(refused, store.ErrConflict) || errors.Is(refused, store.ErrRemoved)):
		var status int
		status, queue.Problem = h.failures.explain(r, refused)
		queue.Decided, _ = h.store.Report(r.Context(), reportID) // Problem says if it has been deleted.
		return h.renderQueue(w, r, status, queue)
	default:
		return refused
	}
}
