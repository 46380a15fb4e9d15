package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const platformsManifest = `title = "clGetPlatformIDs fails"
needs = ["lib:OpenCL"]
build = "cc main.c -o main -lOpenCL"
symptom.metrics = [{ pattern = 'status=(\S+)', below = 0 }]
case = [{ name = "ask", run = "./main" }, { name = "do-not-ask", role = "control", run = "echo status=0" }]
`

const platformsCode = `#include <stdio.h>
#include <stdlib.h>
int clGetPlatformIDs(unsigned, void *, unsigned *);
int main(void) {
  unsigned count;
  printf("buffer at %p\n", malloc(1));
  printf("status=%d\n", clGetPlatformIDs(0, NULL, &count));
}`

func TestRunEverywhereFillsTheMatrixAndTwoMachinesAreCompared(t *testing.T) {
	testbed.NeedOpenCL(t)
	s, b := withOwnCode(t)
	report := s.Submit(platformsManifest, "main.c", platformsCode)
	if run := s.Await(report.Runs[0].ID); run.Verdict != repro.NotReproduced {
		t.Fatalf("with a platform: %+v", run)
	}
	bare := s.NewAgent("bare", "--accept", "approved")
	bare.Env = []string{"OCL_ICD_VENDORS=" + t.TempDir(), "OCL_ICD_FILENAMES="}
	bare.Start()
	s.WaitOnline(bare.AgentID, true)

	b.Open(report.URL)
	b.Click(`form:has([name="everywhere"]) button`)
	b.WaitUntil(`location.pathname.includes("/runs/")`)
	runs := s.Report(report.ID).Runs
	for _, run := range runs {
		s.Await(run.ID)
	}
	b.Open(report.URL)
	b.WaitText("#matrix", "Reproduced on 1 of 2 configurations")
	b.WaitText("#separators", "OpenCL: none where it reproduces")
	if rows := b.Count("#matrix tbody tr"); len(runs) != 3 || rows != 2 {
		t.Errorf("%d runs in %d rows", len(runs), rows)
	}
	s.Get("/r/"+report.ID+"/badge.svg").Want(http.StatusOK, "reproduced on 1 of 2 configurations")
	b.Click(`[data-post$="github"] summary`)
	b.WaitText(`[data-post$="github"] code`, platformsCode)
	examine(t, b, "matrix")

	b.Click(`#matrix a[href^="/compare"]`)
	b.WaitText("#machines .differs", "OpenCL")
	if diff := b.Text(".diff"); !strings.Contains(diff, "buffer at ‹address›") ||
		!strings.Contains(diff, "status=-1001") || b.Count(".only-a, .only-b") != 2 {
		t.Errorf("the diff is:\n%s", diff)
	}
	examine(t, b, "compare")

	b.Open(s.URL + "/compare?a=" + runs[0].ID)
	examine(t, b, "chooser")
	b.Click("#choices a.button:last-child")
	b.WaitFor("#cases")
}

func TestRunsAreChosenByIDOrByAnyOfTheirLinks(t *testing.T) {
	s := newSite(t)
	report, unlisted := s.Submit(oneLine), s.visitor.Submit("run = 'true'")
	run := report.Runs[0].ID
	for _, given := range []string{run, " " + report.ID + " ", report.URL + "/", report.URL + "?run=" + run,
		report.URL + "/runs/" + run + "/log?step=1#L2"} {
		s.visitor.Get("/compare?b="+unlisted.ID+"&a="+url.QueryEscape(given)).
			Want(http.StatusOK, "It goes boom", "did not run the same thing")
	}
	s.visitor.Do(http.MethodGet, "/compare?a="+run+"&b=%3Cnone%3E", nil).
		Want(http.StatusNotFound, "no run or report &#34;&lt;none&gt;&#34;", `value="`+run+`"`)
	if strings.Contains(s.visitor.Get("/compare").Body, unlisted.Runs[0].ID) {
		t.Error("an unlisted run is on offer")
	}
}

func TestAPresetsPageHasTheMatrixOfItsRuns(t *testing.T) {
	testbed.NeedOpenCL(t)
	testbed.Need(t, "cc")
	s := testbed.StartServer(t)
	report := s.SubmitPreset("opencl-init")
	run := s.Await(report.Runs[0].ID)
	s.Get("/presets/opencl-init").
		Want(http.StatusOK, `id="matrix"`, "/r/"+report.ID+"/runs/"+run.ID, "of 1 configuration")
}

func TestNoTableCallsABugCaseCleanThatDeclaresNoSymptom(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit("run = 'true'")
	run := p.finish("boom")
	for _, path := range []string{"/r/" + report.ID, "/compare?a=" + run + "&b=" + run} {
		if page := s.Get(path).Want(http.StatusOK, "Not judged").Body; strings.Contains(page, "Clean") {
			t.Errorf("%s calls it clean", path)
		}
	}
}
