package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

func reportPeak(b *testing.B, server *testbed.Server, maxMiB float64) {
	_, peak := residentMiB(b, server.Process)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "MiB-peak")
	if peak > maxMiB {
		b.Errorf("the server had %.0f MiB resident", peak)
	}
}

// storeLaunches makes a database with one report, whose timeline has a call and a kernel for each launch.
func storeLaunches(b *testing.B, data string, launches int) (reportID string) {
	code := reprotest.Load(b, "run = 'true'\nsymptom.output = 'boom'")
	events := reprotest.Script{Repro: code}.Events()
	var batches []repro.Event
	at := time.Second
	for range launches / 1000 {
		var spans []repro.Span
		for i := range 1000 {
			at += 10*time.Microsecond + mathrand.N(time.Microsecond)
			kernel := fmt.Sprintf("kernel%d(float*, int)", i%50)
			spans = append(spans,
				repro.Span{Kind: repro.SpanCall, Name: "cudaLaunchKernel", Process: 7, Lane: "thread 7",
					Start: at, End: at + mathrand.N(3*time.Microsecond), Detail: kernel},
				repro.Span{Kind: repro.SpanKernel, Name: kernel, Process: 7, Lane: fmt.Sprint("stream ", i%4),
					Start: at + 4000, End: at + 4000 + mathrand.N(5*time.Microsecond), Detail: "grid 8×1×1"})
		}
		batches = append(batches, repro.Event{Step: 1, Spans: spans})
	}
	events = slices.Insert(events, 2, batches...)
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	db, err := store.Open(b.Context(), filepath.Join(data, store.FileName))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	admin, _ := db.FirstAdmin(b.Context())
	receipt, err := db.Upload(b.Context(), store.Submission{Repro: code, OwnerID: admin.ID}, events)
	if err != nil {
		b.Fatal(err)
	}
	return receipt.ReportID
}

func BenchmarkSlowReadersOf900000Events(b *testing.B) {
	data := b.TempDir()
	id := storeLaunches(b, data, 450_000)
	server := testbed.StartServerIn(b, data, "--local-agent=false")
	trace := "/api/v1/runs/" + server.Report(id).Runs[0].ID + "/trace.json"
	uncompressed := http.Client{Transport: &http.Transport{DisableCompression: true}}
	var stalled []*http.Response
	for _, path := range []string{trace, trace, trace, trace, "/r/" + id + "/bundle.tar.gz"} {
		response, err := uncompressed.Get(server.URL + path)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(path, response, err)
		}
		defer response.Body.Close()
		stalled = append(stalled, response)
	}
	view := func() { server.Get("/r/"+id).Want(http.StatusOK, "too many events to zoom") }
	b.ReportMetric(testbed.Time(view).Seconds(), "s-first-view")
	b.ReportMetric(testbed.Time(view).Seconds(), "s-members-next-view")
	for _, response := range stalled {
		if _, err := io.Copy(io.Discard, response.Body); err != nil {
			b.Error(err)
		}
	}
	reportPeak(b, server, 250)
}

func BenchmarkTenLargestSubmissionsAtOnce(b *testing.B) {
	server := testbed.StartServer(b, "--local-agent=false")
	var submitting sync.WaitGroup
	for range 10 {
		noise := make([]byte, 8<<20-100)
		rand.Read(noise)
		files := repro.Files{repro.ManifestName: []byte("run = 'true'"), "noise": noise}
		submitting.Go(func() { server.SubmitFiles(files) })
	}
	submitting.Wait()
	reportPeak(b, server, 300)
}
