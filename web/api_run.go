package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// maxWait bounds ?wait, well inside transferTime. After it, the run or sweep is returned as it stands.
const maxWait = 5 * time.Minute

type runJSON struct {
	repro.Result
	Report      string    `json:"report"`
	URL         string    `json:"url"`
	Position    int       `json:"position,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	Reporter    string    `json:"reporter,omitempty"`
	Abridged    bool      `json:"abridged,omitempty"`
	Uploaded    bool      `json:"uploaded,omitempty"`
	Contributed bool      `json:"contributed,omitempty"`
	RetryOf     string    `json:"retry_of,omitempty"`
	Sweep       string    `json:"sweep,omitempty"`
	Created     time.Time `json:"created"`
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`

	Skipped []store.SkippedAgent `json:"skipped,omitempty"`
}

func (h *apiHandlers) runJSON(ctx context.Context, run store.Run) (runJSON, error) {
	position := 0
	if !run.State.Ended() {
		record, _, err := h.store.Record(ctx, run)
		if err != nil {
			return runJSON{}, err
		}
		run = h.loader.describe(run, record)
		_, position = h.dispatcher.Waiting(run.ID)
	}
	return runJSON{
		Result:      run.Result,
		Report:      run.ReportID,
		URL:         h.baseURL + views.PinnedPath(run),
		Position:    position,
		Agent:       run.AgentID,
		Reporter:    run.Reporter,
		Abridged:    run.Abridged,
		Uploaded:    run.Uploaded,
		Contributed: run.Contributed,
		RetryOf:     run.RetryOf,
		Sweep:       run.SweepID,
		Created:     run.Created,
		Started:     run.Started,
		Ended:       run.Ended,
		Skipped:     run.Skipped,
	}, nil
}

// runsJSON takes runs newest first, as the store lists them, and gives them oldest first.
func (h *apiHandlers) runsJSON(ctx context.Context, runs []store.Run) ([]runJSON, error) {
	all := make([]runJSON, 0, len(runs))
	for _, run := range slices.Backward(runs) {
		one, err := h.runJSON(ctx, run)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

func (h *apiHandlers) writeRun(w http.ResponseWriter, r *http.Request, run store.Run) error {
	reply, err := h.runJSON(r.Context(), run)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, reply)
}

func (h *apiHandlers) writeNewRuns(w http.ResponseWriter, r *http.Request, queued actions.Queued) error {
	runs, err := h.runsJSON(r.Context(), queued.Runs)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, struct {
		Runs        []runJSON `json:"runs"`
		ManageToken string    `json:"manage_token,omitempty"`
	}{Runs: runs, ManageToken: cmp.Or(queued.Receipt.ManageToken, queued.RunToken)})
}

func (h *apiHandlers) run(w http.ResponseWriter, r *http.Request) error {
	var run store.Run
	id := r.PathValue("run")
	err := h.waitForEnd(r, id, func() (ended bool, err error) {
		run, err = h.store.Run(r.Context(), id)
		return run.State.Ended(), err
	})
	if err != nil {
		return err
	}
	return h.writeRun(w, r, run)
}

// waitForEnd reads a run or sweep at each change, until it has ended or the request's ?wait is over.
func (h *apiHandlers) waitForEnd(r *http.Request, id string, read func() (ended bool, err error)) error {
	asked := r.URL.Query().Get("wait")
	wait, err := time.ParseDuration(cmp.Or(asked, "0"))
	if err != nil || wait < 0 {
		return refuse(http.StatusBadRequest, "wait must be a duration such as 30s, not %.40q", asked)
	}
	if wait > 0 && !callerOf(r).Is(actions.MemberRole) {
		removeViewer, err := h.quota.AddViewer(r.Context())
		if err != nil {
			return err
		}
		defer removeViewer()
	}
	follower := h.hub.FollowState(id)
	defer follower.Stop()
	timeout := time.After(min(wait, maxWait))
	for {
		if ended, err := read(); err != nil || ended {
			return err
		}
		select {
		case <-follower.Changed:
		case <-timeout:
			return nil
		case <-h.stopping:
			return nil
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
}

func (h *apiHandlers) rerun(w http.ResponseWriter, r *http.Request) error {
	var given struct {
		Agent      string `json:"agent"`
		Everywhere bool   `json:"everywhere"`
		Mine       bool   `json:"mine"`
	}
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	target := actions.Target{Agent: given.Agent, Everywhere: given.Everywhere, Mine: given.Mine}
	queued, err := h.actions.Rerun(r.Context(), callerOf(r), r.PathValue("report"), target)
	if err != nil {
		return err
	}
	return h.writeNewRuns(w, r, queued)
}

func (h *apiHandlers) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := h.actions.Cancel(r.Context(), callerOf(r), r.PathValue("run"))
	if err != nil {
		return err
	}
	return h.writeRun(w, r, run)
}

func (h *apiHandlers) diagnose(w http.ResponseWriter, r *http.Request) error {
	run, err := h.actions.Diagnose(r.Context(), callerOf(r), r.PathValue("run"))
	if err != nil {
		return err
	}
	return h.writeNewRuns(w, r, actions.Queued{Runs: []store.Run{run}})
}
