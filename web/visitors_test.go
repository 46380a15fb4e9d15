package web

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/quota"
)

func behindProxy(c *Config) { c.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} }

func (s *site) visitorAt(number int) testbed.API {
	return s.visitor.With("X-Forwarded-For", fmt.Sprint("198.51.100.", number))
}

func TestUnapprovedCodeKeepsToItsRoom(t *testing.T) {
	s := newSite(t, behindProxy, func(c *Config) { c.MaxUnapproved = 512 << 10 }) // two small reports
	own := map[string]any{"files": map[string]string{repro.ManifestName: oneLine}}
	first := s.visitorAt(1).Submit(oneLine)
	s.visitorAt(1).Post("/api/v1/reports", own).Want(http.StatusTooManyRequests, "as one visitor may")
	second := s.visitorAt(2).Submit(oneLine)
	s.visitorAt(3).Post("/api/v1/reports", own).Want(http.StatusTooManyRequests, "limit of 512 KiB")
	s.visitorAt(3).SubmitPreset("opencl-init")
	s.Submit(oneLine)

	s.Post("/api/v1/runs/"+first.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	s.visitorAt(3).Submit(oneLine)
	s.Do(http.MethodGet, "/r/"+first.ID, nil).Want(http.StatusGone, "never approved")

	s.Post("/api/v1/reports/"+second.ID+"/approve", nil).Want(http.StatusOK)
	s.visitorAt(1).Submit(oneLine)
	s.Get("/r/" + second.ID)
}

func TestAStalledUploadUsesUpOnlyTheShareOfItsOwnAddress(t *testing.T) {
	s := newSite(t, behindProxy)
	var data strings.Builder
	for data.Len() <= quota.FreeResponseBytes {
		data.WriteString(rand.Text() + "\n")
	}
	id := s.Submit(oneLine, "data", data.String()).ID
	file := "/r/" + id + "/files/data"
	large := map[string]any{"files": map[string]string{repro.ManifestName: oneLine, "data": data.String()}}

	stalled := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
	defer stalled.Close()
	fmt.Fprintf(stalled, "POST /api/v1/reports HTTP/1.1\r\nHost: site\r\n"+
		"X-Forwarded-For: 198.51.100.1\r\nContent-Length: %d\r\n\r\n\"%s",
		quota.AddressTransferBytes+100, strings.Repeat("x", quota.AddressTransferBytes))
	held := func(bytes int) func() bool {
		return func() bool { return s.server.quota.TransferBytes() == bytes }
	}
	testbed.Eventually(t, "the upload was read", held(quota.AddressTransferBytes))

	for _, path := range []string{file, "/api/v1/reports/" + id + "/source", "/new?from=" + id} {
		s.visitorAt(1).Do(http.MethodGet, path, nil).Want(http.StatusTooManyRequests, "other large uploads")
	}
	s.visitorAt(1).Post("/api/v1/reports", `"`+strings.Repeat("x", 2*smallBody)).
		Want(http.StatusTooManyRequests, "other large uploads")
	s.visitorAt(1).SubmitPreset("opencl-init")
	s.With("X-Forwarded-For", "198.51.100.1").Get(file)
	s.visitorAt(2).Post("/api/v1/reports", large).Want(http.StatusCreated)
	s.visitorAt(2).Get(file)

	stalled.Close()
	testbed.Eventually(t, "nothing was held", held(0))
	s.visitorAt(1).Get(file)
}

func TestRequestsThatWaitCountAsLivePages(t *testing.T) {
	s := newSite(t, func(c *Config) { c.MaxViewers = 1 })
	run := "/api/v1/runs/" + s.Submit(oneLine).Runs[0].ID
	waiting := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
	defer waiting.Close()
	fmt.Fprintf(waiting, "GET %s?wait=5m HTTP/1.1\r\nHost: site\r\n\r\n", run)
	testbed.Eventually(t, "the request was waiting", func() bool { return s.server.quota.Viewers() == 1 })

	s.visitor.Do(http.MethodGet, run+"?wait=1ms", nil).Want(http.StatusTooManyRequests, "requests waiting")
	s.visitor.Get(run)
	s.Get(run + "?wait=1ms")
}
