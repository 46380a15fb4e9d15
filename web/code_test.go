package web

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

func (s *site) uploadSaved(saved repro.Saved) (report, run string) {
	uploaded := testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", saved).Want(http.StatusCreated))
	return uploaded.ID, uploaded.Runs[0].ID
}

func TestGeneratedCodeIsServedComparedAndBundled(t *testing.T) {
	s := newSite(t)
	report, run := s.uploadSaved(reprotest.WithCode(t, "residual<1>(float*)"))
	_, other := s.uploadSaved(reprotest.WithCode(t, "residual<2>(float*)"))
	api, page := "/api/v1/runs/"+run, "/r/"+report+"/runs/"+run

	s.visitor.Get(api+"/code.txt").Want(http.StatusOK, "// main.cu:3\n    /*0000*/    FFMA R5")
	const diff = "-    FFMA R5, R0, R0, -R1;\n+    FMUL R5, R0, R0;\n+    FADD R5, R5, -R1;\n     EXIT;\n"
	s.visitor.Get(api+"/code.txt?against="+other+"&against_case=apart").Want(http.StatusOK, diff)
	if same := s.visitor.Get(api + "/code.txt?case=apart&against=" + other).Body; same != "" {
		t.Errorf("the same code differs:\n%s", same)
	}
	s.visitor.Get("/compare?a="+run+"&b="+other).Want(http.StatusOK, "/code?against="+other)
	s.visitor.Get(page+"/code?against="+other+"&kernel=99").Want(http.StatusOK, "is the same in both")
	s.visitor.Get(page+"/code?form=ptx").Want(http.StatusOK, "has no PTX")
	wantIn(t, s.bundled(report)["evidence/code/apart.sass"], "FMUL", "8 registers")

	strict := bytes.ReplaceAll(apiDescription, []byte(`"properties"`),
		[]byte(`"additionalProperties": false, "properties"`))
	for _, part := range []string{"", "/code"} {
		described := loadDescription(t, strict).Paths.Value("/api/v1/runs/{run}" + part).Get.Responses.Value("200")
		schema := described.Value.Content.Get("application/json").Schema.Value
		if err := schema.VisitJSON(testbed.Decode[any](s.Get(api + part))); err != nil {
			t.Errorf("%s: %.600s", part, err)
		}
	}
	s.Do(http.MethodGet, page+"/code?case=other", nil).Want(http.StatusNotFound)
	s.Do(http.MethodGet, page+"/code?against=nosuchrun", nil).Want(http.StatusNotFound)
	s.Do(http.MethodGet, page+"/code?form=ir", nil).Want(http.StatusBadRequest)
}

func TestDamagedGeneratedCodeCostsOnlyItsOwnPage(t *testing.T) {
	s := newSite(t)
	saved := reprotest.WithCode(t, "residual")
	first := slices.IndexFunc(saved.Events, func(e repro.Event) bool { return e.Artifact != nil })
	saved.Events[first].Artifact.Bytes = []byte("[")
	report, run := s.uploadSaved(saved)
	wantIn(t, s.Do(http.MethodGet, "/api/v1/runs/"+run+"/code", nil).Body, "is damaged")
	wantIn(t, s.bundled(report)["evidence/code/apart.sass"], "FMUL")
	s.Get("/r/" + report).Want(http.StatusOK)
}

func TestGeneratedCodeIsTiedToItsSourceWithAndWithoutScripts(t *testing.T) {
	b := browsertest.New(t)
	s := newSite(t)
	report, _ := s.uploadSaved(reprotest.WithCode(t, "<img src=x onerror=alert(1)>"))
	check := func() {
		t.Helper()
		b.CheckAccessibility()
		b.CheckNarrow()
		if b.Count(`img[src="x"]`) > 0 {
			t.Errorf("%s shows a kernel's name as markup", b.URL())
		}
	}
	b.Open(s.URL + "/r/" + report)
	check()
	b.Click(`#generated-code a[href*="against_case=apart"]`)
	b.WaitText("#code .only-a", "FFMA")
	check()
	b.Click("#source-1 code")
	b.WaitUntil(`document.querySelectorAll("#code .lit").length === 3`)
	b.Click(`.facts a[href*="case=apart"]`)
	b.WaitText("#code", "STG.E")
	check()

	b.JavaScript(false)
	b.Click(`.kernels a[href*="kernel=2"]`)
	b.WaitText("#code", "FMUL")
	b.Click("#code-1 a")
	b.WaitText("#source :target", "p[1] * p[1]")
	b.Click("#source-2 a")
	b.WaitText("#code :target", "EXIT")
}
