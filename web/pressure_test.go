package web

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/loadqueue"
)

func TestOnlyWhiteSpaceMayFollowABody(t *testing.T) {
	s := newSite(t)
	padded := `{"preset": "opencl-init"}` + strings.Repeat(" \t\r\n", 1<<20)
	s.visitor.Post("/api/v1/reports", padded).Want(http.StatusCreated)
	for _, rest := range []string{"{}", "x", "]"} {
		s.visitor.Post("/api/v1/reports", padded+rest).Want(http.StatusBadRequest, "more follows the object")
	}
}

func BenchmarkFourTimesTheSpacesAfterABody(b *testing.B) {
	s := newSite(b)
	padded := func(spaces int) func() time.Duration {
		body := `{}` + strings.Repeat(" ", spaces)
		return func() time.Duration {
			return testbed.Time(func() { s.visitor.Post("/api/v1/reports", body).Want(http.StatusBadRequest) })
		}
	}
	testbed.Compare(b, 5, padded(16<<20), padded(4<<20))
}

// uploadSpans stores a run whose spans have names that do not compress.
func (s *site) uploadSpans(count int) (report testbed.Report) {
	code := reprotest.Load(s.t, oneLine)
	spans := make([]repro.Span, count)
	for i := range spans {
		at := time.Duration(i) * time.Microsecond
		spans[i] = repro.Span{Kind: repro.SpanKernel, Name: rand.Text() + rand.Text(), Lane: "stream 1", Start: at, End: at}
	}
	events := slices.Insert(reprotest.Script{Repro: code}.Events(), 2, repro.Event{Step: 1, Spans: spans})
	for i := range events {
		events[i].Seq = int64(i + 1)
	}
	submission := store.Submission{Repro: code, OwnerID: s.memberID("admin")}
	return s.Report(must(s.db.Upload(s.t.Context(), submission, events)).ReportID)
}

func TestALargeTimelineIsReadOnceForAllViewsOfItsPage(t *testing.T) {
	s := newSite(t)
	report := s.uploadSpans(40_000)
	first := s.Get("/r/"+report.ID).Want(http.StatusOK, "<trace-timeline").Body

	// A page that read the spans again would wait for this load to end.
	huge := func() (repro.Size, error) { return 1 << 40, nil }
	defer must(s.server.loader.queue.Acquire(t.Context(), loadqueue.Load{}, huge))()

	timelineOf := func(page string) string {
		return page[strings.Index(page, "<trace-timeline"):strings.Index(page, "</trace-timeline")]
	}
	for _, viewer := range []testbed.API{s.API, s.visitor} {
		if timelineOf(viewer.Get("/r/"+report.ID).Body) != timelineOf(first) {
			t.Error("the timeline has changed")
		}
	}
}

func TestALargeDownloadComesFromDiskInEitherEncoding(t *testing.T) {
	s := newSite(t)
	trace := "/api/v1/runs/" + s.uploadSpans(20_000).Runs[0].ID + "/trace.json"
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)

	plain := s.visitor.With("Accept-Encoding", "identity").Get(trace)
	packed := s.visitor.With("Accept-Encoding", "gzip").Get(trace)

	unpacked := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(packed.Body)))))
	if !bytes.Equal(unpacked, []byte(plain.Body)) || strings.Count(plain.Body, `"ph":"X"`) != 20_000 {
		t.Errorf("got %d bytes, and %d from gzip", len(plain.Body), len(unpacked))
	}
	if left := must(filepath.Glob(folder + "/*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	t.Setenv("TMPDIR", folder+"/missing")
	for _, refused := range []testbed.Reply{
		s.Do(http.MethodGet, trace, nil), s.Post("/api/v1/reports", strings.Repeat(" ", 1<<20)),
	} {
		if strings.Contains(refused.Want(http.StatusServiceUnavailable, "temporary file").Body, folder) {
			t.Errorf("the folder is shown: %s", refused.Body)
		}
	}
}

func TestLargeSubmissionsTakeTurnsOnceTheyHaveArrived(t *testing.T) {
	s := newSite(t)
	data := strings.Repeat("x", 1<<20)
	stalled := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
	defer stalled.Close()
	fmt.Fprintf(stalled, "POST /api/v1/reports HTTP/1.1\r\nHost: site\r\nContent-Length: %d\r\n\r\n%s", 9<<20, data)
	testbed.Eventually(t, "the upload was read", func() bool { return s.server.quota.TransferBytes() == len(data) })
	s.Submit(oneLine, "data", data)

	release := must(s.server.loader.queue.AcquireBody(t.Context(), "another address", 1<<40))
	submitted := make(chan testbed.Report)
	go func() { submitted <- s.Submit(oneLine, "data", data) }()
	s.Submit(oneLine)
	select {
	case <-submitted:
		t.Fatal("the large submission did not wait")
	case <-time.After(200 * time.Millisecond):
	}
	release()
	<-submitted
}

func TestAReportOfManyLargeRunsIsAbridgedAndItsRunsArePaged(t *testing.T) {
	const runs, attempts = 12, 400
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	report := s.Submit(fmt.Sprintf("run = 'true'\nrepeat = %d\nsymptom.output = 'boom.*'", attempts))
	ids := []string{p.finish("boom" + strings.Repeat("m", 400))}
	for range runs - 1 {
		s.Post("/api/v1/reports/"+report.ID+"/runs", nil).Want(http.StatusCreated)
		ids = append(ids, p.finish("boom"+strings.Repeat("m", 400)))
	}
	type list struct {
		Runs []runJSON
		Next string
	}

	reply := s.Get("/api/v1/reports/" + report.ID)
	listed := testbed.Decode[list](reply).Runs
	if len(reply.Body) > 3<<19 || len(listed) != runs || !listed[0].Abridged || listed[runs-1].Abridged {
		t.Fatalf("got %d runs in %d bytes", len(listed), len(reply.Body))
	}
	if oldest := listed[0]; oldest.ID != ids[0] || oldest.Verdict != repro.Reproduced || oldest.Cases[0].Shown == 0 {
		t.Errorf("the oldest run is %+v", oldest)
	}

	path := "/api/v1/reports/" + report.ID + "/runs"
	for query, want := range map[string]int{"": 2, "?limit=4": 3} {
		var seen []string
		pages := 0
		for next := path + query; next != ""; pages++ {
			page := testbed.Decode[list](s.visitor.Get(next))
			for _, run := range page.Runs {
				if len(run.Cases[0].Attempts) == attempts {
					seen = slices.Insert(seen, 0, run.ID)
				}
			}
			next = strings.TrimPrefix(page.Next, s.URL)
		}
		if pages != want || !slices.Equal(seen, ids) {
			t.Errorf("%q gave %v whole in %d pages, want %v", query, seen, pages, ids)
		}
	}
	s.Do(http.MethodGet, path+"?limit=0", nil).Want(http.StatusBadRequest, "from 1 to 200")
	s.Do(http.MethodGet, path+"?before=other", nil).Want(http.StatusNotFound)
}
