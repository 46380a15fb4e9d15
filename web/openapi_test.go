package web

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"gpurepro/internal/testbed"
)

func loadDescription(t *testing.T, text []byte) *openapi3.T {
	description := must(openapi3.NewLoader().LoadFromData(text))
	if err := description.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return description
}

func TestTheDescriptionHasExactlyTheRoutesOfTheAPI(t *testing.T) {
	s := newSite(t)
	var described, routed []string
	for path, item := range loadDescription(t, []byte(s.Get("/api/v1/openapi.json").Body)).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	eachRoute(s, func(method, pattern string) {
		if strings.HasPrefix(pattern, "/api/") || pattern == "/healthz" {
			routed = append(routed, method+" "+pattern)
		}
	})
	slices.Sort(described)
	if slices.Sort(routed); !slices.Equal(described, routed) {
		t.Errorf("described:\n%s\nrouted:\n%s", strings.Join(described, "\n"), strings.Join(routed, "\n"))
	}
}

func TestRepliesFitTheDescription(t *testing.T) {
	s := newSite(t)
	// Clients must allow for new fields, but ours must all be described.
	strict := bytes.ReplaceAll(apiDescription, []byte(`"properties"`),
		[]byte(`"additionalProperties": false, "properties"`))
	description := loadDescription(t, strict)
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	run := p.finish("boom")
	forked := submitFork(s.API, report.ID, oneLine, "1")
	p.finish("boom")
	swept := s.Submit(sweepable)
	p.runOffered("n:4")
	sweep := startSweep(s.API, swept.ID, overN)
	p.runOffered("n:4")
	point := p.runOffered("n:4").Run
	p.ws.Close()
	s.WaitOnline(p.id, false)
	search := s.startSearch()
	smaller := search.win()
	search.ws.Close()
	waiting := s.visitor.Submit(oneLine)
	check := func(request string, body any, ids ...string) {
		t.Helper()
		method, pattern, _ := strings.Cut(request, " ")
		reply := s.Do(method, strings.NewReplacer(append(ids, "{report}", report.ID, "{run}", run)...).Replace(pattern),
			body)
		responses := description.Paths.Value(pattern).GetOperation(method).Responses
		response := responses.Value(strconv.Itoa(reply.Status))
		if reply.Status == http.StatusNotFound {
			response = responses.Default()
		}
		if response == nil {
			t.Fatalf("%s: status %d is not described: %s", request, reply.Status, reply.Body)
		}
		err := response.Value.Content.Get("application/json").Schema.Value.VisitJSON(testbed.Decode[any](reply))
		if err != nil {
			t.Errorf("%s: %.600s", request, err)
		}
	}
	for _, path := range []string{"presets", "agents", "reports/{report}", "reports/{report}/source", "runs/{run}",
		"runs/{run}/proc", "runs/{run}/lock", "runs/{run}/artifacts", "reports/{report}/lock", "reports/{report}/runs"} {
		check("GET /api/v1/"+path, nil)
	}
	check("GET /healthz", nil)
	check("GET /api/v1/reports/{report}/fork", nil, "{report}", forked.ID)
	check("POST /api/v1/reports/{report}/forks/{fork}/confirm", `{"confirmed": false}`, "{fork}", forked.ID)
	check("GET /api/v1/runs/{run}", nil, "{run}", "nosuchrun")
	check("GET /api/v1/runs/{run}", nil, "{run}", waiting.Runs[0].ID)
	check("POST /api/v1/reports", `{"preset": "fork-blas"}`)
	check("POST /api/v1/reports/{report}/runs", nil)
	check("POST /api/v1/reports/{report}/watch", nil)
	check("POST /api/v1/reports/{report}/approve", nil, "{report}", waiting.ID)
	check("POST /api/v1/runs/{run}/cancel", nil, "{run}", waiting.Runs[0].ID)
	check("POST /api/v1/reports/{report}/reject", nil, "{report}", smaller)
	check("POST /api/v1/uploads", savedResult(t, "boom"))
	check("POST /api/v1/uploads", savedResult(t, "boom"))
	check("POST /api/v1/runs/{run}/diagnose", nil)
	check("POST /api/v1/runs/{run}/shrink", `{"time": "1m"}`, "{run}", search.shown)
	check("GET /api/v1/runs/{run}", nil, "{run}", search.run)
	check("GET /api/v1/reports/{report}", nil, "{report}", smaller)
	check("POST /api/v1/reports/{report}/sweeps", `{"package": "pocl", "bisect": true}`)
	check("GET /api/v1/sweeps/{sweep}", nil, "{sweep}", sweep.ID)
	check("POST /api/v1/sweeps/{sweep}/cancel", nil, "{sweep}", sweep.ID)
	check("GET /api/v1/reports/{report}", nil, "{report}", swept.ID)
	check("GET /api/v1/reports/{report}", nil, "{report}", must(s.db.Run(t.Context(), point)).ReportID)
	check("POST /api/v1/agents", `{"name": "box"}`)
	check("POST /api/v1/invitations", `{"name": "someone"}`)
}
