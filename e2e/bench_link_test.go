package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// A slowLink is an HTTPS proxy whose connections share one rate of download.
type slowLink struct {
	bitsPerSecond float64

	mu     sync.Mutex
	freeAt time.Time // when the bytes so far have passed
}

// startSlowLink returns the variables that send a program's downloads through the link.
func startSlowLink(b *testing.B, bitsPerSecond float64) []string {
	server := httptest.NewServer(&slowLink{bitsPerSecond: bitsPerSecond})
	b.Cleanup(server.Close)
	return []string{"https_proxy=" + server.URL, "HTTPS_PROXY=" + server.URL}
}

func (l *slowLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	far, err := net.Dial("tcp", r.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		io.Copy(far, near)
		far.Close()
	}()
	io.Copy(near, io.TeeReader(far, l))
}

// Write takes as long as the bytes would on the link.
func (l *slowLink) Write(data []byte) (int, error) {
	const allowedLag = 20 * time.Millisecond // A sleep that ends late must not lower the rate.
	l.mu.Lock()
	if earliest := time.Now().Add(-allowedLag); l.freeAt.Before(earliest) {
		l.freeAt = earliest
	}
	l.freeAt = l.freeAt.Add(time.Duration(float64(8*len(data)) / l.bitsPerSecond * float64(time.Second)))
	wait := time.Until(l.freeAt)
	l.mu.Unlock()
	time.Sleep(wait)
	return len(data), nil
}
