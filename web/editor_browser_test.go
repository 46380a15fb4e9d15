package web

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
	"gpurepro/web/internal/starter"
)

// withOwnCode is a real server with a machine that runs own code, and its administrator's browser.
func withOwnCode(t *testing.T) (*testbed.Server, *browsertest.Browser) {
	testbed.NeedSandbox(t)
	testbed.Need(t, "cc")
	s := testbed.StartServer(t)
	b := browsertest.New(t)
	b.Open(s.SignInLink())
	return s, b
}

// examine checks a page for everyone, and leaves a picture of it for go test -artifacts.
func examine(t *testing.T, b *browsertest.Browser, name string) {
	t.Helper()
	b.CheckAccessibility()
	b.CheckNarrow()
	b.Screenshot(filepath.Join(t.ArtifactDir(), name+".png"))
}

func jsString(text string) string { return string(must(json.Marshal(text))) }

func codeOf(file int) string {
	return fmt.Sprintf(`document.querySelectorAll(".code")[%d].shadowRoot.querySelector(".cm-content")`, file)
}

// paste pastes at the cursor of a file's editor.
func paste(b *browsertest.Browser, file int, text string) {
	b.WaitUntil(codeOf(file))
	browsertest.Eval[bool](b, `{ const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", `+jsString(text)+`);
		`+codeOf(file)+`.dispatchEvent(new ClipboardEvent("paste",
			{clipboardData, bubbles: true, cancelable: true})) }`)
}

// press uses a button of the editor, and waits for the form that comes back.
func press(b *browsertest.Browser, selector string) {
	b.WaitUntil(`document.querySelector("#editor:not([inert])")?.toggleAttribute("data-old", true)`)
	b.Click(selector)
	b.WaitUntil(`!document.querySelector("[data-old]")`)
}

// shownReport waits until the browser is at a report other than the given one.
func shownReport(b *browsertest.Browser, api testbed.API, not string) testbed.Report {
	b.WaitUntil(`/^\/r\/\w+$/.test(location.pathname) && location.pathname !== ` + jsString("/r/"+not))
	return api.Report(path.Base(b.URL()))
}

func TestAWholePostBecomesFilesInTheEditor(t *testing.T) {
	s, b := withOwnCode(t)
	b.Open(s.URL + "/new")
	paste(b, 0, "# It aborts\nBuilt with `cc -O2 -L/opt/mine t.c`:\n```\n#include <stdlib.h>\nint main(void) {\n  abort();\n}\n```\n"+
		"My requirements.txt:\n```\nnumpy==1.26.4\n```")
	press(b, "#check")
	press(b, "#run")
	b.WaitText("#editor", "requirements.txt is not installed")
	examine(t, b, "post")
	b.Click("#run")
	if report := shownReport(b, s.API, ""); report.Title != "It aborts" || len(sourceOf(s.API, report.ID).Files) != 4 {
		t.Errorf("%+v", report)
	}
}

func TestFromAForumPasteToAVerdict(t *testing.T) {
	s, b := withOwnCode(t)
	b.Open(s.URL + "/new")
	examine(t, b, "empty")
	paste(b, 0, "```c\n#include <stdio.h>\n#include <stdlib.h>\n\nint main(void) {\n"+
		"\u00a0 puts(“starting”);\n  printf(“bad block at %p\\n”, malloc(1));\n  abort();\n}\n```")
	press(b, "#check")
	b.WaitText("#paste-flaws-0", "curly quotes on lines 5, 6")
	examine(t, b, "paste-flaws")
	press(b, `[value="repair:0"]`)
	b.Click("#run")
	first := shownReport(b, s.API, "")
	if run := s.Await(first.Runs[0].ID); run.Verdict != repro.Inconclusive {
		t.Fatalf("with no symptom: %+v", run)
	}

	b.WaitFor(`#pick [value="signal:SIGABRT"]:checked`)
	b.Click(`#pick .line-choice:last-child [name="line"]`)
	examine(t, b, "picker")
	b.Click("#pick-run")
	second := shownReport(b, s.API, first.ID)
	if run := s.Await(second.Runs[0].ID); run.Verdict != repro.Reproduced || second.Parent != first.ID {
		t.Errorf("parent %q, %+v", second.Parent, run)
	}
	if strings.Contains(s.Get("/r/"+second.ID).Body+s.As("").Get("/r/"+first.ID).Body, `id="pick"`) {
		t.Error("the picker shows beside a symptom, or to a stranger")
	}
	b.Open(s.URL + "/new")
	if b.Count("#restored[hidden]") != 1 {
		t.Error("a submitted draft came back")
	}
}

func TestStartersShowTheirBugs(t *testing.T) {
	for _, st := range starter.All {
		t.Run(st.Name, func(t *testing.T) {
			code := must(repro.Load(must(st.Files())))
			if code.Uses(repro.NeedCUDA) && os.Getenv("GPUREPRO_TEST_GPU") == "" {
				t.Skip("this starter needs an NVIDIA GPU; set GPUREPRO_TEST_GPU=1")
			}
			if code.HasPackages() {
				t.Skip("this starter downloads gigabytes; the GPU tests run its code on the machine's own packages")
			}
			s, b := withOwnCode(t)
			b.Open(s.URL + "/new?starter=" + st.Name)
			b.WaitFor(".code")
			b.Click("#run")
			report := shownReport(b, s.API, "")
			var run testbed.Run
			testbed.Eventually(t, "the run ended", func() bool {
				if run = s.Run(report.Runs[0].ID); run.State == repro.Queued && strings.Contains(run.Reason, "lacks") {
					t.Skip(run.Reason)
				}
				return run.State.Ended()
			})
			if report.Hash != code.Hash || run.Verdict != repro.Reproduced {
				t.Errorf("%+v\n%s", run, s.Log(run.ID))
			}
		})
	}
}

func TestEachTabKeepsItsOwnDraftAndANewTabTakesTheLatest(t *testing.T) {
	s, first := newSite(t), browsertest.New(t)
	wantDraft := func(tab *browsertest.Browser, want string) {
		tab.Open(s.URL + "/new")
		tab.WaitUntil(`document.querySelector("#editor:not([inert]) textarea")?.value.trim() === ` + jsString(want))
	}
	second := first.NewTab()
	wantDraft(first, "")
	wantDraft(second, "")
	paste(first, 0, "int first;")
	wantDraft(first, "int first;")
	wantDraft(second, "")
	paste(second, 0, "int second;")
	wantDraft(second, "int second;")
	wantDraft(first.NewTab(), "int second;")
	wantDraft(first, "int first;")
}

func TestADraftWithDroppedFilesSurvivesAReloadAndARefusal(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.AllowError("status of 400")
	drop := func(files string) {
		browsertest.Eval[bool](b, `{ const dataTransfer = new DataTransfer();
			for (const file of [`+files+`]) dataTransfer.items.add(file);
			document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true})) }`)
	}
	b.Open(s.URL + "/new")
	b.WaitFor(".code")
	drop(`new File(["\ufeffint x;\r\n"], "a.cu"), new File([new Uint8Array([0, 255, 13])], "in.bin"),
		new File(["junk"], "junk.txt")`)
	b.WaitFor(`[value="in.bin"]`)
	press(b, `[aria-label="Remove in.bin"]`)
	press(b, "#undo")
	press(b, `[aria-label="Remove junk.txt"]`)
	press(b, "#add")
	b.Type("#name-2", "repro.toml")
	paste(b, 1, "\nrun = 'true'\ntitel = 'Typo'")
	drop(`new File([new Uint8Array(20 << 20)], "huge.bin")`)
	b.WaitText("#error", "at most 8.0 MiB")

	b.Open(s.URL + "/new")
	b.WaitFor(`[value="repro.toml"]`)
	press(b, "#run")
	b.WaitText("#problem", `line 3: titel: unknown key; did you mean "title"?`)
	marked := browsertest.Eval[string](b, codeOf(1)+`.querySelector(".marked").textContent`)
	if marked != "titel = 'Typo'" {
		t.Errorf("the marked line is %q", marked)
	}
	examine(t, b, "refused")
	paste(b, 1, "# ") // the cursor is at the faulty line
	b.Click("#run")
	report := shownReport(b, s.API, "")
	want := repro.Files{"a.cu": []byte("int x;\n"), "in.bin": {0, 255, 13},
		"repro.toml": []byte("\nrun = 'true'\n# titel = 'Typo'\n")}
	got := sourceOf(s.API, report.ID).Files
	if got.Digest() != want.Digest() || report.Runs[0].State != repro.AwaitingApproval {
		t.Errorf("%q is %s", got, report.Runs[0].State)
	}

	b.Open(s.URL + "/new?starter=opencl")
	paste(b, 0, "// mine\n")
	b.Open(s.URL + "/new?starter=opencl")
	b.WaitUntil(codeOf(0) + `.textContent.includes("// mine")`)
	press(b, "#check")
	examine(t, b, "checked")
	b.Click("#discard")
	b.WaitUntil(codeOf(0) + `.textContent.startsWith("#define")`)
}

func TestOfManyFilesOnlyThoseNearTheReaderGetAnEditor(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	var files []string
	for i := range 40 {
		files = append(files, fmt.Sprintf("%02d.c", i), strings.Repeat("int x;\n", 50))
	}
	b.Open(s.URL + "/new?from=" + s.Submit("run = 'true'", files...).ID)
	b.WaitFor(".code")
	if editors := b.Count(".code"); editors > 10 {
		t.Errorf("%d editors were made at once", editors)
	}
	b.WaitUntil(`document.querySelector("#run").scrollIntoView() ||
		document.querySelector('.draft-file:has([value="repro.toml"]) .code')`)
}

func TestTheEditorWorksWithoutJavaScript(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.JavaScript(false)
	const manifest = "run = 'true'\nparams.n = { default = 1, min = 1, max = 9 }\n"
	want := repro.Files{"repro.toml": []byte(manifest), "lines.csv": []byte("a\r\nb"),
		"notes.txt": []byte("\n\nno final newline"), "in.bin": {0, 255}}
	parent := testbed.Decode[testbed.Report](s.Post("/api/v1/reports",
		sourceJSON{Files: want, Values: repro.Values{"n": "7"}}))
	upload := filepath.Join(t.TempDir(), "données.bin")
	want["données.bin"] = []byte{1, 0, 13, 10}
	os.WriteFile(upload, want["données.bin"], 0o600)

	b.Open(s.URL + "/new?from=" + parent.ID)
	browsertest.Run(b, chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{upload}))
	press(b, "#add")
	b.Type("textarea[rows='16']", "int main() {}")
	b.Type("#name-5", "src/new.c\r")
	b.WaitFor(`[aria-label="Remove src/new.c"]`)
	b.Screenshot(filepath.Join(t.ArtifactDir(), "plain.png"))
	b.Click("#run")
	want["src/new.c"] = []byte("int main() {}\n")
	fork := shownReport(b, s.API, parent.ID)
	got := sourceOf(s.API, fork.ID)
	if got.Files.Digest() != want.Digest() || got.Values["n"] != "7" || fork.Parent != parent.ID {
		t.Errorf("%q with %v, from %q", got.Files, got.Values, fork.Parent)
	}
}
