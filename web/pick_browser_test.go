package web

import (
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// openFinished submits a repro, and opens its page once its run has ended.
func openFinished(s *testbed.Server, b *browsertest.Browser, manifest string, files ...string) testbed.Report {
	report := s.Submit(manifest, files...)
	s.Await(report.Runs[0].ID)
	b.Open(report.URL)
	return report
}

// wantReproduced waits for the report that the browser went to from the first, and returns its manifest.
func wantReproduced(t *testing.T, s *testbed.Server, b *browsertest.Browser, first testbed.Report) string {
	t.Helper()
	second := shownReport(b, s.API, first.ID)
	manifest := string(sourceOf(s.API, second.ID).Files[repro.ManifestName])
	if run := s.Await(second.Runs[0].ID); run.Verdict != repro.Reproduced {
		t.Errorf("%+v, by\n%s", run, manifest)
	}
	return manifest
}

func TestThePickersDefaultsReproduceWithoutJavaScript(t *testing.T) {
	s, b := withOwnCode(t)
	b.JavaScript(false)
	for _, manifest := range []string{
		"run = 'exit 3'", "run = 'sleep 60'\ntimeout = '1s'",
		"run = 'seq 500; echo fatal error; seq 500'",
		"run = 'echo FAILED: result wrong after $(date +%N).8 ms'",
	} {
		first := openFinished(s, b, manifest)
		b.Click("#pick-run")
		wantReproduced(t, s, b, first)
	}
}

func TestAHealthyProgramTakesARealChoice(t *testing.T) {
	s, b := withOwnCode(t)
	b.AllowError("status of 400")
	first := openFinished(s, b, "run = 'echo start; echo sum=5'")
	examine(t, b, "healthy")
	b.Click("#pick-run")
	b.WaitText("#problem", "nothing was picked")
	b.Click(`[name="line"][value="1:2"]`)
	b.Click("#pick-run")
	wantReproduced(t, s, b, first)
}

func TestAFailedBuildFoldsThePickerAway(t *testing.T) {
	s, b := withOwnCode(t)
	first := openFinished(s, b, "build = 'echo ICE; false'\nrun = 'true'")
	if strings.Contains(b.Text("#pick"), "Run again") {
		t.Error("the picker is unfolded")
	}
	b.Click("#pick > summary")
	examine(t, b, "failed-build")
	b.Click("#pick-edit")
	b.WaitFor(".code")
	b.Click("#run")
	wantReproduced(t, s, b, first)
}

func TestAFigureOfAnyLineIsPickedFromTheLog(t *testing.T) {
	s, b := withOwnCode(t)
	b.AllowError("status of 400")
	first := openFinished(s, b, `run = 'seq 100; echo "size $N took $((N * N)) ms"; seq 100'
env.N = 30
case = [{ name = "small", role = "control", env.N = 10 }]`)
	b.Open(first.URL + "/runs/" + first.Runs[0].ID + "/log?step=1&line=101#s1-l101")
	examine(t, b, "log")
	b.Click("#s1-l101 .pick")
	b.Click(`[name="figure"][value="1:101:1"]`)
	b.Type(`[name="relative_to"]`, "times")
	b.Click("#pick-run")
	b.WaitText("#problem", "give the number that 900 is above")
	examine(t, b, "figure")
	b.Type(`[name="bound"]`, "3\r")
	if manifest := wantReproduced(t, s, b, first); !strings.Contains(manifest, "relative_to = 'small'") {
		t.Error(manifest)
	}
	s.As("").Do(http.MethodGet, "/r/"+first.ID+"/pick", nil).Want(http.StatusUnauthorized)
	if strings.Contains(s.As("").Get("/r/"+first.ID+"/runs/"+first.Runs[0].ID+"/log").Body, "/pick") {
		t.Error("a stranger is offered to pick")
	}
}

func TestAProgramMaySendAPatternToThePicker(t *testing.T) {
	s := newSite(t)
	first := s.Submit("run = 'true'")
	form := s.With("Content-Type", "application/x-www-form-urlencoded")
	second := createdID(form.Post("/r/"+first.ID+"/pick", "line=output:bad+.&ending=exit:3"))
	const want = "[symptom]\noutput = 'bad .'\nexit = 3\n"
	if manifest := string(sourceOf(s.API, second).Files[repro.ManifestName]); !strings.HasSuffix(manifest, want) {
		t.Error(manifest)
	}
	s.Get("/new?from="+first.ID+"&ending=hang").Want(http.StatusOK, "hang = true")
}

const asksAndSleeps = `#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <unistd.h>

int main(void) {
  cl_uint platforms = 0;
  clGetPlatformIDs(0, NULL, &platforms);
  for (;;) sleep(1);
}
`

func TestAProgramThatNeverEndsIsReproducedByItsAddressSpace(t *testing.T) {
	testbed.NeedOpenCL(t)
	s, b := withOwnCode(t)
	b.Open(s.URL + "/new")
	paste(b, 0, asksAndSleeps)
	press(b, "#check")
	paste(b, 1, "timeout = '4s'\n") // The first run has to wait for its timeout.
	b.Click("#run")
	first := shownReport(b, s.API, "")
	s.Await(first.Runs[0].ID)
	b.Click(`#memory [href="#pick-peak"]`)
	b.WaitFor("#pick-memory[open]")
	examine(t, b, "peak")
	b.Click("#pick-memory-run")
	manifest := wantReproduced(t, s, b, first)
	if !strings.Contains(manifest, "stop_after") || !strings.Contains(manifest, "of = 'address-space'") {
		t.Error(manifest)
	}
}
