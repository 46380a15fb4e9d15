package agent

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"gpurepro/repro"
)

// tunnelTo is a proxy that joins every caller to one address, and tells what credentials it was given.
func tunnelTo(address string, credentials chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		credentials <- r.Header.Get("Proxy-Authorization")
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, server)
		io.Copy(server, client)
	}
}

func TestTheAgentDialsThroughAProxyWithOrWithoutTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			conn.WriteMessage(websocket.TextMessage, []byte("hello"))
			conn.Close()
		}
	}))
	defer server.Close()
	trust := server.Client().Transport.(*http.Transport).TLSClientConfig
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		credentials := make(chan string, 1)
		proxy := start(tunnelTo(server.Listener.Addr().String(), credentials))
		defer proxy.Close()
		address, _ := url.Parse(strings.Replace(proxy.URL, "://", "://a:b@", 1))
		dialer, err := dialerThrough(address, trust)
		if err != nil {
			t.Fatal(err)
		}
		conn, _, err := dialer.DialContext(t.Context(), "ws"+strings.TrimPrefix(server.URL, "http"), nil)
		if err != nil {
			t.Fatalf("through %s: %v", proxy.URL, err)
		}
		if _, got, _ := conn.ReadMessage(); string(got) != "hello" || <-credentials != "Basic YTpi" {
			t.Errorf("through %s it read %q, or gave no credentials", proxy.URL, got)
		}
		conn.Close()
	}
}

func TestAProxyOfAnUnknownKindIsRefusedWithoutItsPassword(t *testing.T) {
	_, err := dialerThrough(&url.URL{Scheme: "ftp", User: url.UserPassword("a", "secret"), Host: "proxy.invalid"}, nil)
	if _, final := errors.AsType[*repro.Problem](err); !final || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
