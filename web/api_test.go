package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
)

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Limits.Bytes, c.Limits.Files = 64<<10, 4 })
	manifest := string(must(json.Marshal(oneLine)))
	with := func(more string) string { return `{"files": {"repro.toml": ` + manifest + `, ` + more + `}}` }
	for _, test := range []struct {
		request, body string
		status        int
		cause         string
	}{
		{"POST /api/v1/reports", ``, 400, "give either"},
		{"POST /api/v1/reports", `{"preset": "opencl-init", "files": {}}`, 400, "give either"},
		{"POST /api/v1/reports", `{"preset": "opencl"}`, 400, "choose from cusparse-capture"},
		{"POST /api/v1/reports", `{"preset": 7}`, 400, "cannot be a JSON number"},
		{"POST /api/v1/reports", `{"presett": "opencl-init"}`, 400, "unknown field"},
		{"POST /api/v1/reports", `preset=opencl-init`, 400, "not the JSON object"},
		{"POST /api/v1/reports", `{"preset": "opencl-init"} {}`, 400, "more follows"},
		{"POST /api/v1/reports", `{"preset": "opencl-init"}}`, 400, "not the JSON object"},
		{"POST /api/v1/reports", `[]`, 400, "it is a JSON array"},
		{"POST /api/v1/reports", `{"preset": "opencl-init", "params": {"threshold": 1}}`, 400,
			"threshold: must be a whole number from 16"},
		{"POST /api/v1/reports", `{"preset": "opencl-init", "params": {"threshold": "128; reboot"}}`, 400,
			"must be a whole number"},
		{"POST /api/v1/reports", `{"preset": "opencl-init", "params": {"treshold": 200}}`, 400,
			`did you mean \"threshold\"`},
		{"POST /api/v1/reports", `{"files": {"main.c": ""}}`, 400, "there is no repro.toml"},
		{"POST /api/v1/reports", `{"files": {"repro.toml": "title = 'x'\nrunn = 'true'"}}`, 400,
			`line 2: runn: unknown key; did you mean \"run\"`},
		{"POST /api/v1/reports", with(`"../up": ""`), 400, "not a plain path"},
		{"POST /api/v1/reports", with(`"a": "", "a": ""`), 400, "used twice"},
		{"POST /api/v1/reports", with(`"a": {"base64": "!"}`), 400, "valid base64"},
		{"POST /api/v1/reports", with(`"a": "", "b": "", "c": "", "d": ""`), 400, "more than 4 files"},
		{"POST /api/v1/reports", with(`"a": "` + strings.Repeat("x", 70<<10) + `"`), 400, "larger than 64 KiB"},
		{"POST /api/v1/reports", with(`"a": "` + strings.Repeat("x", 450<<10) + `"`), 413, "a repro may have 64 KiB"},
		{"POST /api/v1/uploads", `{"gpurepro_result": 99}`, 400, "upgrade gpurepro"},
		{"POST /api/v1/uploads", `{"gpurepro_result": 1, "files"`, 400, "not a whole result"},
		{"POST /api/v1/agents", `{"name": "two\nlines"}`, 400, "one line"},
		{"GET /api/v1/reports/nosuchreport", ``, 404, "there is no report"},
		{"GET /api/v1/runs/nosuchrun", ``, 404, "there is no run"},
		{"GET /api/v1/runs/nosuchrun?wait=soon", ``, 400, "such as 30s"},
		{"DELETE /api/v1/agents/nosuchagent", ``, 404, "there is no agent"},
		{"GET /api/v2/presets", ``, 404, "nothing at this address"},
		{"PUT /api/v1/reports", ``, 405, "takes POST"},
		{"PUT /api/v1/reports/", ``, 405, "takes POST"},
		{"BREW /api/v1/coffee", ``, 404, "nothing at this address"},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		reply := s.Do(method, path, test.body).Want(test.status, test.cause)
		if testbed.Decode[struct{ Error string }](reply).Error == "" {
			t.Errorf("%s: no error in %s", test.request, reply.Body)
		}
	}
	if stored := must(s.db.RecentReports(t.Context(), 1)); len(stored) > 0 {
		t.Errorf("a refused request stored %+v", stored)
	}
}

func TestAClientThatSendsEverythingFirstGetsItsRefusal(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Limits.Bytes = 1 << 10 })
	body := make([]byte, 16<<20)
	for path, want := range map[string]int{"/api/v1/reports": http.StatusRequestEntityTooLarge,
		"/api/v1/uploads": http.StatusUnauthorized} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
		defer conn.Close()
		_, err := fmt.Fprintf(conn,
			"POST %s HTTP/1.1\r\nHost: site\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s",
			path, len(body), body)
		if err != nil {
			t.Fatal(err)
		}
		if got := must(http.ReadResponse(bufio.NewReader(conn), nil)).StatusCode; got != want {
			t.Errorf("%s: status %d", path, got)
		}
	}
}

func TestAFinalSlashChangesNothing(t *testing.T) {
	s := newSite(t)
	id := testbed.Decode[testbed.Report](s.Post("/api/v1/reports/", `{"preset": "opencl-init"}`).
		Want(http.StatusCreated)).ID
	for _, path := range []string{"/r/" + id + "/", "/api/v1/reports/" + id + "/", "/api/v1/presets/", "/healthz/"} {
		s.visitor.Get(path)
		s.visitor.Do(http.MethodHead, path, nil).Want(http.StatusOK)
	}
}

func TestJSONAsEditorsSaveItIsRead(t *testing.T) {
	saved := "\ufeff{\r\n  \"preset\": \"opencl-init\",\r\n  \"params\": {\"threshold\": 2e2}\r\n}\r\n"
	newSite(t).Post("/api/v1/reports", saved).Want(http.StatusCreated, `"threshold":"200"`)
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	s := newSite(t)
	s.visitor.Post("/presets/device-memset", url.Values{"length": {`<b>"lots"`}}).Want(http.StatusBadRequest,
		`value="&lt;b&gt;&#34;lots&#34;"`, `aria-invalid="true"`, "Must be a whole number")
	long := strings.Repeat("x", 61)
	for _, path := range []string{"/agents", "/account", "/account/tokens", "/invitations"} {
		s.Post(path, url.Values{"name": {long}}).Want(http.StatusBadRequest, `value="`+long+`"`, "1 to 60")
	}
}

func TestVisitorsAreLimitedByAddressAndMembersByTheirQueue(t *testing.T) {
	s := newSite(t, func(c *Config) {
		c.VisitorRuns, c.MaxWaiting, c.TrustedProxies = 2, 5, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	})
	eager := s.visitor.With("X-Forwarded-For", "2001:db8::1")
	typed := url.Values{"threshold": {"321"}}
	reply := eager.Post("/presets/opencl-init", typed).Want(http.StatusSeeOther)
	for range 4 { // the sliding window may let one more through as the minute turns
		reply = eager.With("X-Forwarded-For", "198.51.100.7, 2001:db8::2").Post("/presets/opencl-init", typed)
	}
	if reply.Want(http.StatusTooManyRequests, "2 runs a minute", `value="321"`); reply.Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	s.visitor.With("X-Forwarded-For", "198.51.100.7").SubmitPreset("opencl-init")

	for range 5 {
		s.SubmitPreset("opencl-init")
	}
	s.Post("/api/v1/reports", `{"preset": "opencl-init"}`).Want(http.StatusTooManyRequests, "you have 5 runs waiting")
}

func TestRerunningAChangedPresetMakesALinkedReport(t *testing.T) {
	s := newSite(t)
	today := must(presets.Named("opencl-init"))
	files := maps.Clone(today.Files)
	files["main.c"] = []byte("// as it was\n")
	files[repro.ManifestName] = []byte(string(files[repro.ManifestName]) +
		"[params.gone]\ndefault = 1\nmin = 0\nmax = 2\n")
	old := must(repro.Load(files))
	submission := store.Submission{Repro: old, Values: must(old.Resolve(repro.Values{"threshold": "256"})),
		Preset: today.Name}
	oldID := must(s.db.CreateReport(t.Context(), submission, store.Request{})).ReportID

	reply := testbed.Decode[testbed.Report](s.visitor.Post("/api/v1/reports/"+oldID+"/runs", "{}").
		Want(http.StatusCreated))

	successor := s.Report(reply.Runs[0].Report)
	if successor.Parent != oldID || successor.Hash != today.Hash ||
		!maps.Equal(successor.Params, repro.Values{"threshold": "256"}) || reply.ManageToken == "" {
		t.Errorf("the new report is %+v", successor)
	}
	s.visitor.Get("/r/"+oldID).Want(http.StatusOK, "as it was")
}

func TestAnUploadIsLabelledAndCountsInNoSummary(t *testing.T) {
	s := newSite(t)
	code := reprotest.Load(t, oneLine)
	events := reprotest.Script{Repro: code, Machine: gpuMachine,
		Attempts: map[string][]reprotest.Attempt{"bug": reprotest.Prints("boom")}}.Events()
	saved := repro.Saved{Format: 1, Files: code.Files, Events: events}

	report := testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", saved).Want(http.StatusCreated))

	if run := report.Runs[0]; !run.Uploaded || run.Verdict != repro.Reproduced {
		t.Errorf("got %+v", run)
	}
	s.visitor.Get("/r/"+report.ID).Want(http.StatusOK, "ploaded")
	summaries := s.Get("/r/"+report.ID+"/badge.svg").Body + s.Get("/search?verdict=reproduced").Body
	if strings.Contains(summaries, "1 of 1") || strings.Contains(summaries, report.ID) {
		t.Error("the upload is counted")
	}
	saved.Events = events[:len(events)-1]
	s.Post("/api/v1/uploads", saved).Want(http.StatusBadRequest, "damaged")
}

func TestAPermalinkFollowsItsReportAndAPinnedRunNeverChanges(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	clean := p.finish("all is well")
	before := s.visitor.Get("/r/"+report.ID).Want(http.StatusOK, "all is well")
	s.visitor.With("If-None-Match", before.Header.Get("Etag")).Do(http.MethodGet, "/r/"+report.ID, nil).
		Want(http.StatusNotModified)

	for _, line := range []string{"boom, the first time", "quiet again"} {
		s.Post("/api/v1/reports/"+report.ID+"/runs", nil).Want(http.StatusCreated)
		p.finish(line)
		s.visitor.Get("/r/"+report.ID).Want(http.StatusOK, "boom, the first time")
	}
	s.visitor.Get("/r/"+report.ID+"/runs/"+clean).Want(http.StatusOK, "all is well")
	s.visitor.Do(http.MethodGet, "/r/"+s.Submit(oneLine).ID+"/runs/"+clean, nil).
		Want(http.StatusNotFound, "another report")
}

func TestUsersFilesAreNeverServedAsPages(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine, "files/a page%20?.html", "<script>alert(1)</script>", "data.bin", "<html>\x00")
	for path, want := range map[string]string{"files/a%20page%2520%3F.html": textType,
		"data.bin": "application/octet-stream"} {
		header := s.visitor.Get("/r/" + report.ID + "/files/" + path).Header
		if header.Get("Content-Type") != want || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.Contains(header.Get("Content-Security-Policy"), "default-src 'self'") {
			t.Errorf("%s has the headers %v", path, header)
		}
	}
}

func TestSearchFindsAPastedErrorAndPagesThroughTheRest(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	wanted := s.Submit(strings.Replace(oneLine, "'boom'", "'error=14'", 1))
	p.finish("[NVBLAS] cublasXtDgemm failed with error=14")
	p.ws.Close()
	for i := range resultsPerPage {
		s.Submit(strings.Replace(oneLine, "It goes boom", fmt.Sprint("Filler ", i), 1))
	}
	for query, found := range map[string]bool{
		"q=" + url.QueryEscape("cublasXtDgemm failed with error=14"): true, "q=GOES": true, "q=error%3D15": false,
		"verdict=reproduced&gpu=Test+GPU&driver=580.1": true, "verdict=not-reproduced": false,
		"q=goes&driver=590": false,
		"":                  false, "page=2": true, "page=-1": false, "page=99999999999999999999": false,
		"q=" + url.QueryEscape(`"goes" AND (NOT* ^boom: -{x} NEAR(`): false, "q=%22": false, "q=%00%ff": false,
		"q=%CC%81": false,
	} {
		if got := strings.Contains(s.visitor.Get("/search?"+query).Body, wanted.ID); got != found {
			t.Errorf("%s: found is %t", query, got)
		}
	}
}

func TestOnlyAPublicAddressGoesWithoutAWarning(t *testing.T) {
	for address, private := range map[string]bool{
		"http://127.0.0.1:8080": true, "http://[::1]": true, "http://192.168.1.4": true, "http://gpubox": true,
		"http://box.local":      true,
		"http://localhost:8080": true, "https://repro.example.org": false, "http://203.0.113.9": false,
	} {
		if isPrivate(address) != private {
			t.Errorf("%s: private is %t", address, !private)
		}
	}
}
