package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
)

// A proxy is nginx with the manual's configuration, before a server.
type proxy struct {
	t      *testing.T
	server *testbed.Server
	url    string
	folder string
	trust  *tls.Config
}

func startProxy(t *testing.T, flags ...string) *proxy {
	testbed.Need(t, "nginx")
	secure, plain := unusedAddress(t), unusedAddress(t)
	p := &proxy{t: t, url: "https://" + secure, folder: t.TempDir()}
	p.server = testbed.StartServer(t, append(flags, "--local-agent=false", "--base-url", p.url)...)
	p.makeCertificate()

	site, err := os.ReadFile(testbed.Path(t, "docs/deploy/nginx.conf"))
	orFail(t, err)
	config := "daemon off; master_process off; pid pid; events {} http {\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path temporary;\n"
	}
	config += strings.NewReplacer(
		"listen 80", "listen "+plain, "listen 443", "listen "+secure, "listen [::]", "#",
		"http://127.0.0.1:8080", p.server.URL,
		"/etc/gpurepro/tls", p.folder, "/var/log/nginx", p.folder,
	).Replace(string(site)) + "}"
	orFail(t, os.WriteFile(filepath.Join(p.folder, "nginx.conf"), []byte(config), 0o600))
	nginx := testbed.NewProcess(t, "nginx", "-p", p.folder, "-c", "nginx.conf", "-e", "stderr").Start()
	testbed.Eventually(t, "nginx listens", func() bool {
		if nginx.Exited() {
			t.Fatal("nginx did not start")
		}
		conn, err := tls.Dial("tcp", secure, p.trust)
		return err == nil && conn.Close() == nil
	})
	return p
}

// unusedAddress is on 127.0.0.9, where no other test's socket can take the port meanwhile.
func unusedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.9:0")
	orFail(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (p *proxy) makeCertificate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	orFail(p.t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{{127, 0, 0, 9}},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	orFail(p.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	orFail(p.t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	orFail(p.t, os.WriteFile(filepath.Join(p.folder, "fullchain.pem"), public, 0o600))
	privatePEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	orFail(p.t, os.WriteFile(filepath.Join(p.folder, "privkey.pem"), privatePEM, 0o600))
	p.trust = &tls.Config{RootCAs: x509.NewCertPool()}
	p.trust.RootCAs.AppendCertsFromPEM(public)
}

// ask sends a request from the address 127.0.0.client, with headers as pairs of name and value.
func (p *proxy) ask(client byte, method, url, body string, status int, headers ...string) (*http.Response, string) {
	p.t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	orFail(p.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IP{127, 0, 0, client}}}
	transport := http.Transport{
		DialContext: dialer.DialContext, TLSClientConfig: p.trust.Clone(), DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	orFail(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		p.t.Fatalf("%s %s: want %d, got %d (%v): %.500s", method, url, status, response.StatusCode, err, text)
	}
	return response, string(text)
}
