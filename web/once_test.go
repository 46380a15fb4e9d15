package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/client"
	"gpurepro/web/internal/browsertest"
)

// keyOf is the once field of the page's form that posts to the given address.
func keyOf(t *testing.T, page testbed.Reply, action string) string {
	t.Helper()
	for _, form := range regexp.MustCompile(`(?s)<form.*?</form>`).FindAllString(page.Body, -1) {
		if key := oncePattern.FindStringSubmatch(form); key != nil && strings.Contains(form, action) {
			return key[1]
		}
	}
	t.Fatalf("no form for %s has a key", action)
	return ""
}

// sendThrice sends a request twice at once, and then again. All must get the same reply.
func sendThrice(t *testing.T, status int, send func() testbed.Reply) testbed.Reply {
	t.Helper()
	var replies [2]testbed.Reply
	var clicks sync.WaitGroup
	for i := range replies {
		clicks.Go(func() { replies[i] = send() })
	}
	clicks.Wait()
	last := send().Want(status)
	for _, reply := range replies {
		for _, name := range []string{"Location", "Set-Cookie"} {
			if reply.Want(status).Body != last.Body || reply.Header.Get(name) != last.Header.Get(name) {
				t.Fatalf("one reply is %v %s, and another %v %s", reply.Header, reply.Body, last.Header, last.Body)
			}
		}
	}
	return last
}

func (s *site) wantReports(count int) {
	s.t.Helper()
	if got := len(must(s.db.RecentReports(s.t.Context(), 100))); got != count {
		s.t.Fatalf("there are %d reports, want %d", got, count)
	}
}

func TestEveryCreatingFormActsOnce(t *testing.T) {
	s := newSite(t)
	search := s.showBug()
	shown := s.Run(search.shown)
	run := "/r/" + shown.Report + "/runs/" + shown.ID
	unjudged := s.Submit("run = 'echo boom'")
	pick := "/r/" + unjudged.ID + "/pick?run=" + search.finish("boom")
	swept := "/r/" + s.Submit(sweepable).ID + "/sweeps"
	for _, form := range []struct{ page, action, mark, fields string }{
		{page: run, action: "/r/" + shown.Report + "/runs", mark: "Run again"},
		{page: run, action: "/r/" + shown.Report + "/runs", mark: "Run everywhere", fields: "everywhere=true"},
		{page: run, action: "/r/" + shown.Report + "/runs", mark: "Run on my machine", fields: "mine=true"},
		{page: run, action: run + "/diagnose", mark: "Diagnose"},
		{page: run, action: run + "/shrink", mark: "Shrink"},
		{page: pick, action: pick, mark: "pick-run", fields: "line=1:1"},
		{page: swept, action: swept, mark: "What to vary"},
		{page: "/presets/opencl-init", action: "/presets/opencl-init", mark: "Run it"},
	} {
		fields := must(url.ParseQuery(form.fields))
		fields.Set("once", keyOf(t, s.Get(form.page), form.mark))
		sendThrice(t, http.StatusSeeOther, func() testbed.Reply { return s.Post(form.action, fields) })
	}
	if runs := s.Report(shown.Report).Runs; len(runs) != 6 {
		t.Errorf("five buttons added %d runs", len(runs)-1)
	}
	if edit := s.Post(pick, url.Values{"edit": {""}, "once": {"secret"}}); strings.Contains(fmt.Sprint(edit), "secret") {
		t.Error("the key is in the editor's address")
	}
}

func TestADraftIsSubmittedOnceUntilItChanges(t *testing.T) {
	s := newSite(t)
	key := keyOf(t, s.visitor.Get("/new"), "/new")
	post := func(manifest, action string) testbed.Reply {
		return postDraft(s.visitor, "once", key, "name", repro.ManifestName, "text", manifest, "action", action)
	}
	first := createdID(sendThrice(t, http.StatusSeeOther, func() testbed.Reply { return post(oneLine, "run") }))
	post(oneLine, "check").Want(http.StatusOK, key)
	if createdID(post(oneLine, "run-as-is")) != first || createdID(post(oneLine+"# more\n", "run")) == first {
		t.Error("the same draft must give the same report, and a changed one another")
	}
}

func TestEveryCreatingRouteTakesAnIdempotencyKey(t *testing.T) {
	s := newSite(t)
	shown := s.Run(s.showBug().shown)
	keyed := s.With("Idempotency-Key", "1")
	for path, body := range map[string]any{
		"reports": `{"preset": "opencl-init"}`, "uploads": savedResult(t, "boom"),
		"reports/" + shown.Report + "/runs": nil, "reports/" + s.Submit(sweepable).ID + "/sweeps": overN,
		"runs/" + shown.ID + "/diagnose": nil, "runs/" + shown.ID + "/shrink": nil,
		"agents": `{"name": "box"}`, "invitations": `{"name": "someone"}`,
	} {
		sendThrice(t, http.StatusCreated, func() testbed.Reply { return keyed.Post("/api/v1/"+path, body) })
		keyed.Post("/api/v1/"+path, "{ }").Want(http.StatusUnprocessableEntity, "a different request")
	}
	s.With("Idempotency-Key", strings.Repeat("k", 256)).Post("/api/v1/reports", nil).
		Want(http.StatusBadRequest, "255 bytes")
}

func TestAKeyIsItsSendersOwnAndOutlastsARefusal(t *testing.T) {
	s := newSite(t, behindProxy)
	member, _ := s.invite("Member")
	for _, sender := range []testbed.API{s.API, member, s.visitorAt(1), s.visitorAt(2)} {
		keyed := sender.With("Idempotency-Key", "1")
		keyed.Post("/api/v1/reports", `{"preset": "none"}`).Want(http.StatusBadRequest)
		sendThrice(t, http.StatusCreated, func() testbed.Reply {
			return keyed.Post("/api/v1/reports", `{"preset": "opencl-init"}`)
		})
	}
	s.wantReports(4)
}

// A lossyProxy passes every request on, and answers with 502 in place of the replies to the next posts.
type lossyProxy struct {
	*httptest.Server
	toLose atomic.Int32
}

func (s *site) newLossyProxy(cutsConnection bool, description string) *lossyProxy {
	p, forward := &lossyProxy{}, httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case description != "" && r.URL.Path == "/api/v1/openapi.json":
			fmt.Fprint(w, description)
		case r.Method != http.MethodPost || p.toLose.Add(-1) < 0:
			forward.ServeHTTP(w, r)
		default:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			if cutsConnection {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	s.t.Cleanup(p.Close)
	return p
}

func TestTheClientRetriesALostReplyOnlyWhereThatIsSafe(t *testing.T) {
	s := newSite(t)
	submit := func(p *lossyProxy) (client.Report, error) {
		p.toLose.Store(2)
		return client.Client{Server: p.URL}.Submit(t.Context(), client.Submission{Preset: "opencl-init"})
	}
	for i, cutsConnection := range []bool{false, true} {
		if report, err := submit(s.newLossyProxy(cutsConnection, "")); err != nil || report.ManageToken == "" {
			t.Fatalf("got %+v, %v", report, err)
		}
		s.wantReports(i + 1)
	}
	ofRelease1 := s.newLossyProxy(true, `{"components": {}}`)
	if _, err := submit(ofRelease1); !strings.Contains(fmt.Sprint(err), "may have reached the server") {
		t.Errorf("got %v", err)
	}
	s.wantReports(3)
}

func TestTheEditorSubmitsOnceThoughItsReplyIsLost(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.AllowError("status of 502")
	proxy := s.newLossyProxy(false, "")
	b.Open(proxy.URL + "/new?preset=opencl-init")
	b.WaitFor(".code")
	proxy.toLose.Store(1)
	b.Click("#run")
	b.WaitText("#error", "may or may not have been submitted")
	s.wantReports(1)

	b.Open(proxy.URL + "/new?preset=opencl-init")
	b.WaitFor("#restored:not([hidden])")
	press(b, "#check")
	b.Click("#run")
	shownReport(b, s.API, "")
	b.WaitFor(`form[action$="/delete"]`)
	s.wantReports(1)
}

func TestVisitorsWhoShareACachedPageEachActOnce(t *testing.T) {
	s := newSite(t)
	report := s.SubmitPreset("opencl-init")
	s.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	page := s.URL + "/r/" + report.ID + "/runs/" + report.Runs[0].ID
	const again = `form[action$="/runs"]`
	wantRuns := func(count int) {
		t.Helper()
		if runs := s.Report(report.ID).Runs; len(runs) != count {
			t.Fatalf("there are %d runs, want %d", len(runs), count)
		}
	}
	doubleClick := func(b *browsertest.Browser) {
		browsertest.Eval[bool](b, `{ const form = document.querySelector('`+again+`');
			fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))});
			setTimeout(() => form.requestSubmit()); true }`)
		b.WaitFor("live-run")
	}
	first, second := browsertest.New(t), browsertest.New(t)
	first.Open(page)
	second.Open(page)
	doubleClick(first)
	doubleClick(second)
	wantRuns(3)

	browsertest.Eval[bool](first, `setTimeout(() => history.back()) > 0`)
	first.WaitFor(again)
	doubleClick(first)
	wantRuns(4)
}
