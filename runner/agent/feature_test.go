package agent

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

func TestTheAgentListsItsFeaturesAndThoseOfEachKindOfRun(t *testing.T) {
	hello := startAgent(t, wire.AcceptPresets).hello
	if !slices.Equal(hello.Features, repro.Features()) {
		t.Errorf("the hello lists %v", hello.Features)
	}
	for _, kind := range runner.Kinds() {
		if missing := wire.Missing(wire.Required(kind, nil), hello.Features); len(missing) > 0 {
			t.Errorf("no run of the kind %q would be offered; add %v to repro's features", kind, missing)
		}
	}
}

func TestTheAgentDeclinesAKindThatEitherSideLacks(t *testing.T) {
	preset, _ := presets.Named("opencl-init")
	for want, serverFeatures := range map[string][]repro.Feature{
		`older agent, which must be upgraded for a run of the kind "made-up"`: {"made-up"},
		`a server that lacks the feature "made-up"`:                           nil,
	} {
		s := startAgent(t, wire.AcceptPresets, serverFeatures...)
		answer := s.offer(preset.Files, func(o *wire.Offer) { o.Kind = "made-up" })
		if !strings.Contains(answer.Decline, want) || answer.ForNow {
			t.Errorf("with %v, answered %+v", serverFeatures, answer)
		}
	}
}

// finish acknowledges a run to its end, and returns what it reported.
func (s *scriptedServer) finish(files repro.Files) *repro.Record {
	code, err := repro.Load(files)
	if err != nil {
		s.t.Fatal(err)
	}
	record := &repro.Record{Repro: code}
	for record.Finish == nil {
		events := s.batch()
		for _, e := range events {
			if err := record.Add(e); err != nil {
				s.t.Fatal(err)
			}
		}
		s.send(wire.FromServer{Ack: &wire.Ack{Run: "run", Seq: events[len(events)-1].Seq}})
	}
	return record
}

func TestTheAgentRunsWhatOlderAndNewerServersOffer(t *testing.T) {
	testbed.NeedSandbox(t)
	files := reprotest.Files(repro.ManifestName, "run = 'echo boom'\nsymptom.output = 'boom'")
	for name, test := range map[string]struct {
		change    func(*wire.Offer)
		diagnosed bool
	}{
		"no limits":            {change: func(o *wire.Offer) { o.Limits = repro.Limits{} }},
		"a diagnosis, by flag": {change: func(o *wire.Offer) { o.Diagnose = true }, diagnosed: true},
		"a diagnosis, by kind": {change: func(o *wire.Offer) { o.Kind = repro.DiagnosisRun }, diagnosed: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAgent(t, wire.AcceptApproved, "made-up")
			if answer := s.offer(files, test.change); answer.Decline != "" {
				t.Fatal(answer.Decline)
			}
			record := s.finish(files)
			if got := record.Result(); got.Verdict != repro.Reproduced {
				t.Errorf("got %+v", got)
			}
			diagnosed := slices.ContainsFunc(record.Steps, func(step *repro.Step) bool { return step.Suspect != "" })
			if diagnosed != test.diagnosed {
				t.Errorf("diagnosed is %t, with the notes %q", diagnosed, record.Notes)
			}
		})
	}
}

func TestEachLimitIsTheLowerOneOrElseTheAgents(t *testing.T) {
	allAt := func(value int64) (limits repro.Limits) {
		for _, field := range reflect.ValueOf(&limits).Elem().Fields() {
			field.SetInt(value)
		}
		return limits
	}
	for server, want := range map[int64]int64{0: 5, -1: 5, 4: 4, 6: 5} {
		if got := lowerLimits(allAt(5), allAt(server)); got != allAt(want) {
			t.Errorf("with the server's at %d, got %+v", server, got)
		}
	}
}

func TestTheAgentListsPackagesOnlyIfItMayInstallThem(t *testing.T) {
	testbed.NeedSandbox(t)
	for accept, want := range map[wire.Accept]string{
		wire.AcceptPresets: "accepts only presets", wire.AcceptApproved: "--install-packages",
	} {
		s := startAgent(t, accept)
		ask := func(query wire.VersionQuery) wire.VersionList {
			s.send(wire.FromServer{ListVersions: &query})
			return *s.next(func(m wire.FromAgent) bool { return m.Versions != nil }).Versions
		}
		got := ask(wire.VersionQuery{Sweep: "a", Source: "packages", Package: "pocl"})
		if got.Sweep != "a" || len(got.Versions) > 0 || !strings.Contains(got.Problem, want) {
			t.Errorf("accepting %s, it answers %+v", accept, got)
		}
		if got := ask(wire.VersionQuery{Sweep: "b"}); got.Problem != "" {
			t.Errorf("accepting %s, it does not list its own toolkits: %+v", accept, got)
		}
	}
}
