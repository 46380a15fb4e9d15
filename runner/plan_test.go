package runner

import (
	"errors"
	"strings"
	"testing"

	"gpurepro/repro"
)

func TestAnUnknownKindOfRunIsRefusedBeforeAnyEvent(t *testing.T) {
	job := script("true")
	job.Kind, job.Diagnose = "novel", true
	err := newRunner(t, Options{}).Run(t.Context(), job, func(repro.Event) error { return errors.New("an event") })
	if _, ok := errors.AsType[*repro.Problem](err); !ok || !strings.Contains(err.Error(), `"novel"`) {
		t.Errorf("got %v", err)
	}
}

func TestEachKindThatIsListedRunsByItsOwnPlan(t *testing.T) {
	r := newRunner(t, Options{})
	for _, kind := range Kinds() {
		job := jobOf("run = 'false'\nsymptom = { exit = 1 }")
		job.Kind = kind
		got := record(t, r, job)
		got.wantVerdict(t, repro.Reproduced)
		if diagnosed := len(got.Result().Diagnosis) > 0; diagnosed != (kind == repro.DiagnosisRun) {
			t.Errorf("a run of the kind %q gave %+v", kind, got.Result())
		}
	}
}
