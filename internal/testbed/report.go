package testbed

import (
	"net/http"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A Run is the API's run object.
type Run struct {
	repro.Result
	Report   string
	Agent    string
	Position int
	Uploaded bool
	RetryOf  string `json:"retry_of"`
}

// A Report is the API's report object.
type Report struct {
	ID, URL, Title, Preset, Hash, Parent string
	Params                               repro.Values
	Runs                                 []Run
	ShrunkFrom                           string `json:"shrunk_from"`
	ManageToken                          string `json:"manage_token"`
}

// SubmitPreset creates a report of a preset.
func (api API) SubmitPreset(name string) Report {
	api.t.Helper()
	return Decode[Report](api.Post("/api/v1/reports", map[string]string{"preset": name}).Want(http.StatusCreated))
}

// Submit creates a report from a manifest, and more files as pairs of name and content.
func (api API) Submit(manifest string, more ...string) Report {
	api.t.Helper()
	files := repro.Files{repro.ManifestName: []byte(manifest)}
	for pair := range slices.Chunk(more, 2) {
		files[pair[0]] = []byte(pair[1])
	}
	return api.SubmitFiles(files)
}

// SubmitFiles creates a report from a whole repro.
func (api API) SubmitFiles(files repro.Files) Report {
	api.t.Helper()
	return Decode[Report](api.Post("/api/v1/reports", map[string]any{"files": files}).Want(http.StatusCreated))
}

// Diagnose queues the diagnosis of a run, and returns the id of the new run.
func (api API) Diagnose(id string) string {
	api.t.Helper()
	return Decode[Report](api.Post("/api/v1/runs/"+id+"/diagnose", nil).Want(http.StatusCreated)).Runs[0].ID
}

// Shrink queues a search for a smaller repro, and returns the id of its run. An empty time means the default.
func (api API) Shrink(id, time string) string {
	api.t.Helper()
	reply := api.Post("/api/v1/runs/"+id+"/shrink", map[string]string{"time": time})
	return Decode[Run](reply.Want(http.StatusCreated)).ID
}

// Report reads a report.
func (api API) Report(id string) Report {
	api.t.Helper()
	return Decode[Report](api.Get("/api/v1/reports/" + id))
}

// Run reads a run as it stands.
func (api API) Run(id string) Run {
	api.t.Helper()
	return Decode[Run](api.Get("/api/v1/runs/" + id))
}

// Await returns a run once it has ended.
func (api API) Await(id string) Run {
	api.t.Helper()
	run := Decode[Run](api.Get("/api/v1/runs/" + id + "?wait=" + Patience.String()))
	if !run.State.Ended() {
		api.t.Fatalf("the run is still %s: %s", run.State, run.Reason)
	}
	return run
}

// WaitReason waits until the run's reason contains the text.
func (api API) WaitReason(id, text string) (run Run) {
	api.t.Helper()
	Eventually(api.t, "the run's reason had "+text, func() bool {
		run = api.Run(id)
		if run.State.Ended() && !strings.Contains(run.Reason, text) {
			api.t.Fatalf("want a reason with %q, but the run is %s: %s", text, run.State, run.Reason)
		}
		return strings.Contains(run.Reason, text)
	})
	return run
}

// Log is a run's log so far.
func (api API) Log(id string) string {
	api.t.Helper()
	return api.Get("/api/v1/runs/" + id + "/log").Body
}

// WaitLine waits until the run's log has the line.
func (api API) WaitLine(id, line string) {
	api.t.Helper()
	Eventually(api.t, "the log had the line "+line, func() bool {
		run := api.Run(id)
		found := strings.Contains(api.Log(id), "\n"+line+"\n")
		if run.State.Ended() && !found {
			api.t.Fatalf("the run is %s with no line %q: %s", run.State, line, run.Reason)
		}
		return found
	})
}
