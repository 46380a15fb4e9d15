package web

import (
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
)

// postDraft sends the editor's form as a browser does. Fields are pairs, and "upload NAME" is a file.
func postDraft(api testbed.API, fields ...string) testbed.Reply {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if name, isFile := strings.CutPrefix(fields[i], "upload "); isFile {
			fmt.Fprint(must(form.CreateFormFile("upload", name)), fields[i+1])
		} else {
			form.WriteField(fields[i], strings.ReplaceAll(fields[i+1], "\n", "\r\n"))
		}
	}
	form.Close()
	return api.With("Content-Type", form.FormDataContentType()).Post("/new", body.String())
}

func sourceOf(api testbed.API, reportID string) sourceJSON {
	return testbed.Decode[sourceJSON](api.Get("/api/v1/reports/" + reportID + "/source"))
}

func createdID(reply testbed.Reply) string {
	return strings.TrimPrefix(reply.Want(http.StatusSeeOther).Header.Get("Location"), "/r/")
}

func TestPastedCodeGetsANameAndAProposalButIsNotSubmitted(t *testing.T) {
	s := newSite(t)
	for code, want := range map[string]string{
		"__global__ void k() {}":          "nvcc -c main.cu",
		"import torch\ntorch.cuda_x()":    "python3 main.py",
		"#include <vector>":               "c++ -c main.cpp",
		"```c\n#include “CL/cl.h”\n```\n": "lib:OpenCL",
	} {
		postDraft(s.API, "name", "", "text", code, "action", "run").Want(http.StatusOK, want, "is a proposal")
	}
	if reports := must(s.db.RecentReports(t.Context(), 1)); len(reports) > 0 {
		t.Errorf("%v was submitted", reports)
	}
}

func TestAPastedPostBecomesFilesAndKeepsItsProse(t *testing.T) {
	s := newSite(t)
	const post = "It <b>fails</b>. I build with `gcc -O2 t.c -o t`:\n```\nint main(void) {\n}\n```\n"
	for _, fields := range [][]string{{"name", "", "text", post}, {"upload thread.md", post}} {
		postDraft(s.API, append(fields, "action", "check")...).Want(http.StatusOK,
			`value="t.c"`, `value="post.md"`, "It &lt;b&gt;fails", "build = &#39;gcc -O2 t.c -o t&#39;")
	}
	postDraft(s.API, "name", "README.md", "text", post, "name", "a.c", "text", "", "action", "check").
		Want(http.StatusOK, `value="README.md"`, "```\nint main")
}

func TestAListOfPackagesThatIsNotInstalledStopsARunOnce(t *testing.T) {
	s := newSite(t)
	fields := []string{"name", "requirements.txt", "text", "numpy", "name", "repro.toml", "text", oneLine, "action"}
	postDraft(s.API, append(fields, "run")...).
		Want(http.StatusOK, "requirements.txt is not installed", `value="run-as-is"`)
	postDraft(s.API, append(fields, "run-as-is")...).Want(http.StatusSeeOther)
}

func TestARefusedDraftNamesItsCauseAndComesBackWhole(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Limits.Bytes, c.Limits.Files = 1000, 3 })
	const typed, manifest = "</textarea><b>typed by hand", "run = 'true'\n"
	for want, fields := range map[string][]string{
		"line 3: symptom.outptu: unknown key; did you mean &#34;output&#34;?": {"name", "repro.toml",
			"text", manifest + "[symptom]\noutptu = 'x'"},

		"<code>symptom.output = &#39;(&#39;</code>": {"name", "repro.toml", "text", manifest + "symptom.output = '('"},
		"this line has curly quotes":                {"name", "repro.toml", "text", "run = “true”"},
		"not a plain path":                          {"name", "../a.c", "text", "x"},
		"another file has this name":                {"upload a.c", "x"},
		"larger than 1000 B":                        {"name", "b.c", "text", strings.Repeat("x", 2000)},
		"more than 3 files":                         {"name", "b", "name", "c", "name", "d"},
		"passes the limit of 1000 B": {"upload big.bin", strings.Repeat("x", 20_000),
			"name", "repro.toml", "text", manifest},
		"passes the limit of 3 files": {"upload 1", "", "upload 2", "", "upload 3", ""},
		"n: unknown parameter":        {"name", "repro.toml", "text", manifest, "values", "n=1"},
		"as NAME=VALUE":               {"name", "repro.toml", "text", manifest, "values", "n"},
	} {
		fields = append(append([]string{"name", "a.c", "text", typed}, fields...), "action", "run")
		postDraft(s.visitor, fields...).Want(http.StatusBadRequest, want, "&lt;/textarea&gt;&lt;b&gt;typed by hand")
	}
	postDraft(s.visitor, "name", "a.c", "text", typed, "name", "b.c", "text", strings.Repeat("x", 5000)).
		Want(http.StatusRequestEntityTooLarge, "at most 3 files and 1000 B", "typed by hand")
	postDraft(s.visitor, "name", "", "text", " ", "action", "check").Want(http.StatusBadRequest, "no code yet")
	s.visitor.Post("/new", "{}").Want(http.StatusBadRequest, "multipart/form-data")
}

func TestADraftOutlivesTheRateLimit(t *testing.T) {
	s := newSite(t, func(c *Config) { c.VisitorRuns = 1 })
	fields := []string{"name", "repro.toml", "text", "run = 'echo typed'", "action", "run"}
	postDraft(s.visitor, fields...).Want(http.StatusSeeOther)
	postDraft(s.visitor, fields...).Want(http.StatusTooManyRequests, "wait a minute", "echo typed")
}

func TestPasteFlawsStopARunUntilTheAuthorDecides(t *testing.T) {
	s := newSite(t)
	const pasted = "int x;\nputs(“hi”);\n"
	send := func(action string) testbed.Reply {
		return postDraft(s.API, "name", "", "text", "", "name", "a.c", "text", pasted,
			"name", "repro.toml", "text", "run = 'true' # it’s prose", "action", action)
	}
	send("run").Want(http.StatusOK, "curly quotes on line 2", "puts(“hi”)", `value="repair:0"`, `value="run-as-is"`)
	send("repair:1").Want(http.StatusOK, "puts(&#34;hi&#34;)", "it’s prose", `value="run"`)
	if got := string(sourceOf(s.API, createdID(send("run-as-is"))).Files["a.c"]); got != pasted {
		t.Errorf("the code became %q", got)
	}
}

func TestAnUntouchedForkOfAPresetIsThePreset(t *testing.T) {
	s := newSite(t)
	preset := presets.All()[0]
	fields := []string{"action", "run"}
	for name, content := range preset.Files {
		fields = append(fields, "name", name, "text", string(content))
	}
	report := s.Report(createdID(postDraft(s.visitor, fields...)))
	if report.Preset != preset.Name || report.Runs[0].State != repro.Queued {
		t.Errorf("untouched: %+v", report)
	}
	report = s.Report(createdID(postDraft(s.visitor, append(fields, "upload more.txt", "x")...)))
	if report.Preset != "" || report.Runs[0].State != repro.AwaitingApproval {
		t.Errorf("changed: %+v", report)
	}
}

func TestAForkNeverGivesAwayAnUnlistedParent(t *testing.T) {
	s := newSite(t)
	for parent, linked := range map[string]bool{s.Submit(oneLine).ID: true, s.visitor.Submit(oneLine).ID: false,
		"gone": false} {
		fork := s.Report(createdID(postDraft(s.API, "parent", parent, "name", "repro.toml", "text", oneLine,
			"action", "run")))
		if (fork.Parent == parent) != linked {
			t.Errorf("the parent is %q, of %q", fork.Parent, parent)
		}
	}
}

func TestTheEditorSaysWhatARunWillWaitFor(t *testing.T) {
	s := newSite(t)
	s.visitor.Get("/new").Want(http.StatusOK, "No connected machine accepts own code", "waits until a member")
	s.connect("box", plainMachine)
	page := s.Get("/new").Body
	if strings.Contains(page, "No connected machine") || strings.Contains(page, "waits until a member") {
		t.Error("a member with a machine is warned")
	}
	for _, query := range []string{"from=none", "preset=none", "starter=none"} {
		s.Do(http.MethodGet, "/new?"+query, nil).Want(http.StatusNotFound, "none")
	}
}
