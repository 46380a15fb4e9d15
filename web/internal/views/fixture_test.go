package views

import (
	"compress/gzip"
	"context"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/klauspost/compress/gzhttp"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/static"
	"gpurepro/store"
	"gpurepro/web/internal/timeline"
)

const runURL = "/r/report/runs/run"

var recordingNames = []string{"cusparse-capture", "device-memset", "fork-blas", "opencl-init", "stream-overlap"}

// recording reads a real run of a preset.
func recording(t testing.TB, name string) repro.Saved {
	t.Helper()
	file, err := os.Open("../../testdata/recordings/" + name + ".json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := repro.ReadSaved(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func recordedPage(t testing.TB, name string) ReportPage {
	t.Helper()
	record, err := recording(t, name).Record()
	if err != nil {
		t.Fatal(err)
	}
	return pageOf(record)
}

// pageOf is the page of a record, as far as that has come.
func pageOf(record *repro.Record) ReportPage {
	run := store.Run{Result: record.Result(), Agent: "lab", Reporter: "admin", Created: time.Now()}
	run.ID = "run"
	return ReportPage{Page: Page{Title: record.Repro.Title},
		Report: store.Report{ID: "report", Title: record.Repro.Title}, Run: run, Record: record}
}

func rendered(t testing.TB, c templ.Component) string {
	t.Helper()
	var page strings.Builder
	if err := c.Render(context.Background(), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// servePage serves a report and its log under the site's content security policy, and returns the report's address.
func servePage(t testing.TB, page func() ReportPage, live http.HandlerFunc) string {
	mux := http.NewServeMux()
	mux.Handle("/static/", static.Handler())
	mux.HandleFunc(runURL, func(w http.ResponseWriter, r *http.Request) { Report(page()).Render(r.Context(), w) })
	mux.HandleFunc(runURL+"/timeline.json",
		func(w http.ResponseWriter, _ *http.Request) { timeline.Of(page().Record).WriteCompact(w) })
	mux.HandleFunc("/api/v1/runs/run/trace.json",
		func(w http.ResponseWriter, _ *http.Request) { timeline.Of(page().Record).WriteChromeTrace(w) })
	mux.HandleFunc(runURL+"/log", func(w http.ResponseWriter, r *http.Request) {
		log, err := NewLogPage(page(), r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		Log(log).Render(r.Context(), w)
	})
	if live != nil {
		mux.HandleFunc(runURL+"/live", live)
	}
	server := httptest.NewServer(gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		mux.ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	return server.URL + runURL
}

func serveStill(t testing.TB, p ReportPage) string {
	return servePage(t, func() ReportPage { return p }, nil)
}

// scripted plays a run of a repro with one case, whose attempts the caller gives.
func scripted(t testing.TB, manifest string, attempts []reprotest.Attempt, files ...string) *repro.Record {
	t.Helper()
	return reprotest.Script{Repro: reprotest.Load(t, manifest, files...),
		Attempts: map[string][]reprotest.Attempt{"default": attempts}}.Record(t)
}

var anyTag = regexp.MustCompile(`<[^>]*>`)

// wantText checks what a page says, whatever its markup and spacing.
func wantText(t testing.TB, page string, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(page, ""))), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page does not say %q", phrase)
		}
	}
}
