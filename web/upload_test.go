package web

import (
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// savedResult is a result of oneLine whose bug case printed the line.
func savedResult(t *testing.T, line string) repro.Saved {
	code := reprotest.Load(t, oneLine)
	attempts := map[string][]reprotest.Attempt{"bug": reprotest.Prints(line)}
	events := reprotest.Script{Repro: code, Machine: gpuMachine, Attempts: attempts}.Events()
	return repro.Saved{Format: 1, Files: code.Files, Events: events}
}

func postUpload(api testbed.API, content string, unlisted bool) testbed.Reply {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	fmt.Fprint(must(form.CreateFormFile("result", "result.json")), content)
	if unlisted {
		form.WriteField("unlisted", "on")
	}
	form.Close()
	return api.With("Content-Type", form.FormDataContentType()).Post("/upload", body.String())
}

func TestAResultThatIsUploadedAgainGivesItsFirstReport(t *testing.T) {
	s := newSite(t)
	other, _ := s.invite("Grace")
	saved := savedResult(t, "boom")
	text := string(must(json.Marshal(saved)))
	send := func() testbed.Reply { return postUpload(s.API, text, false) }
	first := createdID(sendThrice(t, http.StatusSeeOther, send))
	fromAnEditor := "\ufeff" + strings.ReplaceAll(string(must(json.MarshalIndent(saved, "", "\t"))), "\n", "\r\n")
	if createdID(postUpload(other, fromAnEditor, false)) != first {
		t.Error("the layout of the file made it another result")
	}
	other.Post("/api/v1/uploads", saved).Want(http.StatusOK, first, `"repeated":true`)
	s.Post("/api/v1/uploads", savedResult(t, "boom again")).Want(http.StatusCreated)
	s.wantReports(2)

	s.Do(http.MethodDelete, "/api/v1/reports/"+first, nil).Want(http.StatusNoContent)
	unlisted := createdID(postUpload(s.API, text, true))
	s.Post("/api/v1/uploads", saved).Want(http.StatusOK, unlisted, `"unlisted":true`)
	other.Post("/api/v1/uploads", saved).Want(http.StatusCreated)
}

func TestTheUploadFormSaysWhatIsWrongWithAFile(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.AllowError("status of 400")
	postUpload(s.API, `{"gpurepro_result": 99}`, true).Want(http.StatusBadRequest, "upgrade gpurepro", "checked")
	postUpload(s.API, "", false).Want(http.StatusBadRequest, "not a whole result")
	upload := func(content string) {
		b.WaitFor("#result")
		browsertest.Eval[bool](b, `{ const chosen = new DataTransfer();
			chosen.items.add(new File([`+jsString(content)+`], "result.json"));
			document.getElementById("result").files = chosen.files; true }`)
		b.Click("#upload")
	}
	s.signIn(b)
	b.Open(s.URL + "/new")
	b.Click(`[href="/upload"]`)
	upload("int main() {}")
	b.WaitText("#result-problem", "not a whole result")
	examine(t, b, "upload")
	upload(string(must(json.Marshal(savedResult(t, "boom")))))
	if run := shownReport(b, s.API, "").Runs[0]; !run.Uploaded || run.Verdict != repro.Reproduced {
		t.Errorf("got %+v", run)
	}
}
