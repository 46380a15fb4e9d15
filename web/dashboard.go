package web

import (
	"net/http"
	"slices"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/views"
)

// dashboardRows is how many recent reports the dashboard lists, and how many open runs.
const dashboardRows = 12

// dashboardCandidates is how many open runs of each state are read to fill those rows, since not all may be shown.
const dashboardCandidates = 4 * dashboardRows

// browseHandlers serves the pages where people find reports: the dashboard, search, presets and review.
type browseHandlers struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	actions    *actions.Service
	loader     *loader
	failures   failures
	cookies    cookies
}

func (h *browseHandlers) dashboard(w http.ResponseWriter, r *http.Request) error {
	var board views.Board
	var err error
	board.Recent, err = h.store.RecentReports(r.Context(), dashboardRows)
	if err != nil {
		return err
	}
	board.Agents, err = listAgents(r, h.store, h.dispatcher)
	if err != nil {
		return err
	}
	board.Agents = slices.DeleteFunc(board.Agents, func(a views.Agent) bool { return !a.Online() || a.Contributor })
	for _, state := range []repro.State{repro.Running, repro.Queued} {
		first, total, err := h.store.OpenRuns(r.Context(), state, dashboardCandidates)
		if err != nil {
			return err
		}
		board.Open += total
		for _, entry := range first {
			if len(board.Queue) < dashboardRows && entry.Report.Listed() && !entry.Run.Contributed {
				entry.Run = h.loader.describe(entry.Run, nil)
				board.Queue = append(board.Queue, entry)
			}
		}
	}
	for _, preset := range presets.All() {
		card, err := h.presetCard(r, preset)
		if err != nil {
			return err
		}
		board.Presets = append(board.Presets, card)
	}
	return render(w, r, http.StatusOK, views.Dashboard(page(r, ""), board))
}
