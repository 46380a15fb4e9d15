package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/testbed"
)

func TestARunTravelsThroughNginxWithTLS(t *testing.T) {
	testbed.NeedSandbox(t)
	p := startProxy(t, "--trusted-proxy", "127.0.0.1")

	// Far more than the 1 MB that nginx takes by default.
	input := strings.Repeat("0123456789abcdef", 7<<16)
	manifest := "title = 'Large input'\nrun = 'echo size=$(wc -c <input.txt)'\n[symptom]\noutput = 'size=7340032'\n"
	body, _ := json.Marshal(map[string]any{"files": map[string]string{"repro.toml": manifest, "input.txt": input}})
	_, reply := p.ask(2, "POST", p.url+"/api/v1/reports", string(body), http.StatusCreated,
		"Authorization", "Bearer "+testbed.AdminToken)
	var report testbed.Report
	orFail(t, json.Unmarshal([]byte(reply), &report))
	if report.URL != p.url+"/r/"+report.ID {
		t.Errorf("the permalink is %s", report.URL)
	}

	agent := p.server.NewAgent("far away", "--server", p.url, "--accept", "approved")
	agent.Start().WaitOutput("certificate signed by unknown authority")
	agent.Kill()
	agent.Env = []string{"SSL_CERT_FILE=" + filepath.Join(p.folder, "fullchain.pem")}
	agent.Start()
	p.server.Await(report.Runs[0].ID)
	_, run := p.ask(2, "GET", p.url+"/api/v1/runs/"+report.Runs[0].ID, "", http.StatusOK)
	if !strings.Contains(run, `"verdict":"reproduced"`) {
		t.Errorf("the run is %s", run)
	}
	_, page := p.ask(2, "GET", report.URL, "", http.StatusOK)
	if !strings.Contains(page, report.URL+"/card.png") || strings.Contains(page, p.server.URL) {
		t.Error("the page's links do not use --base-url")
	}
	p.ask(2, "GET", p.url+"/metrics", "", http.StatusNotFound)

	watched := p.server.Submit(steadyManifest)
	dialer := websocket.Dialer{TLSClientConfig: p.trust}
	live := "wss" + strings.TrimPrefix(watched.URL, "https") + "/runs/" + watched.Runs[0].ID + "/live"
	viewer, _, err := dialer.Dial(live, nil)
	orFail(t, err)
	defer viewer.Close()
	viewer.SetReadDeadline(time.Now().Add(testbed.Patience))
	for message := []byte(nil); !strings.Contains(string(message), "at 42"); {
		_, message, err = viewer.ReadMessage()
		orFail(t, err)
	}
}

func TestNginxLogsNoLinkAndCookiesAreSecure(t *testing.T) {
	p := startProxy(t)
	signIn := p.server.SignInLink()
	response, _ := p.ask(2, "GET", signIn, "", http.StatusSeeOther)
	cookies := response.Cookies()
	if len(cookies) != 1 || !cookies[0].Secure || !cookies[0].HttpOnly {
		t.Fatalf("signing in set %v", cookies)
	}
	// An older browser's form, which names its origin and nothing else.
	_, page := p.ask(2, "POST", p.url+"/agents", "name=mine", http.StatusCreated,
		"Cookie", cookies[0].Name+"="+cookies[0].Value, "Origin", p.url,
		"Content-Type", "application/x-www-form-urlencoded")
	if !strings.Contains(page, p.url+"/download/gpurepro") {
		t.Error("the command to paste does not use --base-url")
	}

	invitation := testbed.Decode[struct{ URL string }](p.server.Post("/api/v1/invitations", `{"name": "guest"}`)).URL
	p.ask(2, "GET", invitation, "", http.StatusOK)
	p.ask(2, "GET", p.url+"/healthz", "", http.StatusOK, "Referer", invitation)
	p.server.Kill()
	p.ask(2, "GET", invitation, "", http.StatusBadGateway, "Referer", signIn)

	var access []byte
	testbed.Eventually(t, "nginx logged the last request", func() bool {
		access, _ = os.ReadFile(filepath.Join(p.folder, "gpurepro.log"))
		return strings.Contains(string(access), `"/join/TOKEN" 502`)
	})
	failures, err := os.ReadFile(filepath.Join(p.folder, "gpurepro-error.log"))
	orFail(t, err)
	if logs := string(access) + string(failures); strings.Contains(logs, "gpr_") {
		t.Errorf("nginx logged a token:\n%s", logs)
	}
}

func TestForwardedAddressesCountOnlyFromTheNamedProxy(t *testing.T) {
	submit := func(p *proxy, client byte, url string, status int, loggedAs string) {
		t.Helper()
		p.ask(client, "POST", url+"/api/v1/reports", `{"preset": "opencl-init"}`, status,
			"X-Forwarded-For", "127.0.0.77")
		p.server.WaitOutput(fmt.Sprintf("client=%s\n", loggedAs))
	}
	p := startProxy(t, "--trusted-proxy", "127.0.0.1", "--max-waiting", "1")
	submit(p, 2, p.url, http.StatusCreated, "127.0.0.2")
	submit(p, 2, p.url, http.StatusTooManyRequests, "127.0.0.2")
	submit(p, 3, p.url, http.StatusCreated, "127.0.0.3")
	submit(p, 4, p.server.URL, http.StatusCreated, "127.0.0.4")
	submit(p, 1, p.url, http.StatusCreated, "127.0.0.1")

	p = startProxy(t, "--max-waiting", "1")
	submit(p, 2, p.url, http.StatusCreated, "127.0.0.1")
	submit(p, 3, p.url, http.StatusTooManyRequests, "127.0.0.1")
}
