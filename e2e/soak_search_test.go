package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// A soakSearch is a sweep or a shrink that must come through the soak's faults.
type soakSearch struct {
	t       *testing.T
	server  *testbed.Server
	shown   testbed.Run // of the report to search
	isSweep bool
	id      string
}

// prepareSearches runs the reports before any fault, since a shrink starts from a run that showed the bug.
func prepareSearches(t *testing.T, server *testbed.Server, count int) []*soakSearch {
	const manifest = `run = "sh main.sh"
symptom.output = '^wrong$'
params.n = { default = 4, min = 1, max = 4 }`
	var script strings.Builder
	for i := range 12 {
		fmt.Fprintf(&script, "echo step %d\n", i)
	}
	script.WriteString("# gpurepro:keep\nsleep 0.1\ntest $n -lt 2 || echo wrong\n# gpurepro:end\n")
	var searches []*soakSearch
	for i := range count {
		shown := server.Await(server.Submit(manifest, "main.sh", script.String()).Runs[0].ID)
		searches = append(searches, &soakSearch{t: t, server: server, shown: shown, isSweep: i%2 == 1})
	}
	return searches
}

func (s *soakSearch) start() {
	if s.isSweep {
		s.id = requestSweep(s.server.API, s.shown.Report, `{"param": "n"}`)
	} else {
		s.id = s.server.Shrink(s.shown.ID, "1m")
	}
}

// check waits for the search's end, and names it for the soak's counts.
func (s *soakSearch) check() string {
	if s.isSweep {
		if got := awaitSweep(s.t, s.server.API, s.id, hasEnded); got.Conclusion != "Broke at n = 2" {
			s.t.Errorf("the sweep ended with %+v", got)
		}
		return "sweep"
	}
	search := s.lastTry(s.shown.Report, s.id)
	found := search.Shrink
	if search.State == repro.Lost && (found == nil || !found.Smaller) {
		return "shrink lost twice"
	}
	if found == nil || found.Report == "" || search.State != repro.Lost && (found.Lines != 4 || !found.Confirmed) {
		s.t.Fatalf("the shrink is %s (%s), with %+v", search.State, search.Reason, found)
	}
	smaller := s.lastTry(found.Report, s.server.Report(found.Report).Runs[0].ID)
	if smaller.Verdict != repro.Reproduced && smaller.State != repro.Lost {
		s.t.Errorf("the smaller report's run is %s %s: %s", smaller.State, smaller.Verdict, smaller.Reason)
	}
	return string(search.State) + " shrink"
}

// lastTry waits for a run of a report, and for its retry if it has one.
func (s *soakSearch) lastTry(reportID, runID string) testbed.Run {
	s.server.Await(runID)
	runs := s.server.Report(reportID).Runs
	return s.server.Await(runs[len(runs)-1].ID)
}
