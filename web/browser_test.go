package web

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

func TestANewcomerRunsAPresetAndItsLinkOutlivesARestart(t *testing.T) {
	testbed.NeedOpenCL(t)
	b := browsertest.New(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.NewAgent("laptop")

	b.Open(server.URL)
	b.Click(`a[href="/presets/opencl-init"]`)
	b.Click(`form[action="/presets/opencl-init"] button`)
	b.WaitText("main", "None is connected")
	permalink := b.URL()
	// The finished page has no live-run, so this sees only what arrived over the socket.
	browsertest.Eval[bool](b, `new MutationObserver(() => {
		const logged = document.querySelector("#steps").textContent.includes("before: VmPeak");
		if (logged && document.querySelector("live-run")) sessionStorage.live = "yes";
	}).observe(document.body, {subtree: true, childList: true}), true`)
	agent.Start()
	b.WaitText("main", "The bug shows in one-call")
	if !browsertest.Eval[bool](b, `sessionStorage.live === "yes"`) {
		t.Error("the log did not arrive live")
	}

	waiting := server.As("").SubmitPreset("device-memset")
	server.WaitReason(waiting.Runs[0].ID, "“laptop” lacks CUDA")
	b.Open("about:blank") // The report may still be loading its card.
	server.Kill()
	server.Start()

	b.JavaScript(false)
	b.Open(permalink)
	for _, text := range []string{"Reproduced", "after: VmPeak", "Portable Computing Language", "clGetPlatformIDs"} {
		b.WaitText("main", text)
	}
	run := server.WaitReason(waiting.Runs[0].ID, "“laptop” lacks CUDA")
	if run.State != repro.Queued || run.Verdict != "" {
		t.Errorf("with no GPU, a CUDA preset is %+v", run)
	}
	b.Open(waiting.URL)
	b.WaitText("main", "Waiting for a machine with CUDA")
}

func TestAMachineJoinsWithThePastedCommand(t *testing.T) {
	testbed.Need(t, "curl")
	b := browsertest.New(t)
	server := testbed.StartServer(t, "--local-agent=false")
	b.Open(server.SignInLink())
	b.Click(`nav a[href="/agents"]`)
	b.Type("#agent-name", "the <lab> box\r")
	pasted := b.Text(".copyable pre")
	b.Click("main a.primary")
	b.WaitText("main", "Waiting for the agent to connect")

	shell := testbed.NewProcess(t, "sh", "-c", `cd "$HOME" && `+pasted)
	shell.Env = []string{"HOME=" + t.TempDir(), "XDG_CACHE_HOME="}
	shell.Start()

	b.WaitText("h1", "Online")
	b.WaitText("h1", "the <lab> box")
	b.AllowError("status of 404")
	server.Do(http.MethodDelete, "/api/v1"+strings.TrimPrefix(b.URL(), server.URL), nil).Want(http.StatusNoContent)
	shell.WaitOutput("revoked")
	shell.Wait()
}

func TestALivePageSaysThatItsReportWasRemoved(t *testing.T) {
	b := browsertest.New(t)
	b.AllowError("410")
	s := newSite(t)
	report := s.Submit(oneLine)
	b.Open(report.URL)
	if text := b.Text("main"); strings.Contains(text, "Memory and threads") || !strings.Contains(text, "echo $WORD") {
		t.Errorf("a waiting run shows:\n%s", text)
	}
	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
	b.WaitText("main", "deleted by its author")
}

func TestEveryPageIsAccessibleFitsAPhoneAndKeepsUsersTextAsText(t *testing.T) {
	const hostile = `<img src=x onerror=alert(1)> "'&` + "`*"
	b := browsertest.New(t)
	for _, status := range []string{"404", "401"} {
		b.AllowError("status of " + status)
	}
	s := newSite(t)
	check := func(name, path string) {
		t.Helper()
		if path != "" {
			b.Open(s.URL + path)
		}
		b.CheckAccessibility()
		b.CheckNarrow()
		if b.Count(`img[src="x"]`) > 0 {
			t.Errorf("%s shows users' text as markup", name)
		}
		if folder := os.Getenv("GPUREPRO_TEST_SCREENSHOTS"); folder != "" {
			b.Screenshot(filepath.Join(folder, name+".png"))
		}
	}
	check("empty-dashboard", "/")
	check("sign-in", "/signin")
	check("refused", "/members")
	check("missing", "/r/nosuchreport")
	check("join", strings.TrimPrefix(testbed.Decode[struct{ URL string }](s.Post("/api/v1/invitations",
		map[string]string{"name": hostile})).URL, s.URL))

	machine := gpuMachine
	machine.GPU = "Card " + hostile
	p := s.connect("rig "+hostile, machine)
	manifest := strings.Replace(oneLine, `"It goes boom"`, "'''"+hostile+strings.Repeat("long", 30)+"'''", 1)
	finished := s.Submit(manifest)
	p.finish("boom " + hostile)
	s.SubmitPreset("device-memset")
	p.finish("nothing")
	s.SubmitPreset("opencl-init")
	unapproved := s.visitor.Submit(manifest, "<img src=x>.c", hostile, "blob", "\x00")
	s.invite(hostile)

	b.Open(s.URL + "/signin")
	b.Type("#token", testbed.AdminToken+"\r")
	b.WaitFor(`a[href="/members"]`)
	for name, path := range map[string]string{
		"dashboard": "/", "preset": "/presets/device-memset", "search": "/search?q=boom", "agents": "/agents",
		"agent": "/agents/" + p.id, "near": "/search?q=0x10+boom+img+src+onerror",
		"review": "/review", "members": "/members", "account": "/account", "finished": "/r/" + finished.ID,
		"unapproved": "/r/" + unapproved.ID,
	} {
		check(name, path)
	}
	b.Open(s.URL + "/agents")
	b.Type("#agent-name", hostile+"\r")
	b.WaitFor(".copyable")
	check("registered", "")
}
