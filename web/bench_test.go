package web

import (
	"bufio"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/store"
)

// hammer times a number of requests for one page, over several connections that are kept alive.
func hammer(b *testing.B, address, path string) time.Duration {
	const connections, each = 16, 500
	request := fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: bench\r\nAccept-Encoding: gzip\r\n\r\n", path)
	return testbed.Time(func() {
		var clients sync.WaitGroup
		for range connections {
			clients.Go(func() {
				conn := must(net.Dial("tcp", strings.TrimPrefix(address, "http://")))
				defer conn.Close()
				replies := bufio.NewReaderSize(conn, 64<<10)
				for range each {
					must(conn.Write(request))
					response := must(http.ReadResponse(replies, nil))
					if must(io.Copy(io.Discard, response.Body)); response.StatusCode != http.StatusOK {
						b.Error(response.Status)
					}
				}
			})
		}
		clients.Wait()
	}) / (connections * each)
}

// The figures are times for each request, so the ratio of rates is the inverse of theirs.
func BenchmarkFinishedPermalink(b *testing.B) {
	s := newSite(b)
	recording := must(os.Open("testdata/recordings/stream-overlap.json.gz"))
	defer recording.Close()
	path := "/r/" + testbed.Decode[testbed.Report](s.Post("/api/v1/uploads",
		string(must(io.ReadAll(must(gzip.NewReader(recording)))))).Want(http.StatusCreated)).ID
	body := []byte(s.visitor.With("Accept-Encoding", "gzip").Get(path).Body)
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", htmlType)
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}))
	defer plain.Close()
	testbed.Compare(b, 9, func() time.Duration { return hammer(b, s.URL, path) },
		func() time.Duration { return hammer(b, plain.URL, path) })
}

// crowded has that many finished reports, copied from one real one; half count on a preset's page.
func crowded(b *testing.B, reports int) (*site, *peer) {
	s := newSite(b)
	p := s.connect("rig", gpuMachine)
	s.SubmitPreset("device-memset")
	p.finish("all is well")
	s.Submit(oneLine)
	p.finish("boom")
	db := must(sql.Open("sqlite", s.path))
	defer db.Close()
	must(db.Exec(`BEGIN;
		CREATE TEMP TABLE copies AS
			WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
			SELECT i, lower(hex(randomblob(6))) AS id FROM n;
		CREATE TEMP TABLE new_reports AS
			SELECT i, copies.id AS new_id, reports.* FROM copies JOIN reports ON number = 1 + i % 2;
		UPDATE new_reports SET number = i, id = new_id, manage_hash = randomblob(32);
		CREATE TEMP TABLE new_runs AS SELECT i, copies.id AS new_id, runs.* FROM copies JOIN runs ON number = 1 + i % 2;
		UPDATE new_runs SET number = i, id = new_id, report_id = new_id, turn = i;
		ALTER TABLE new_reports DROP i; ALTER TABLE new_reports DROP new_id;
		ALTER TABLE new_runs DROP i; ALTER TABLE new_runs DROP new_id;
		INSERT INTO reports SELECT * FROM new_reports;
		INSERT INTO runs SELECT * FROM new_runs;
		INSERT INTO search (rowid, title, about, clues, facets)
			SELECT i, title || ' word' || (i % 997), about, clues || ' serial' || i, facets
			FROM copies JOIN search ON search.rowid = 1 + i % 2 ORDER BY i;
		COMMIT; PRAGMA wal_checkpoint(TRUNCATE)`, reports))
	return s, p
}

func BenchmarkTenTimesTheReports(b *testing.B) {
	small, smallPeer := crowded(b, 10_000)
	large, largePeer := crowded(b, 100_000)
	for name, path := range map[string]string{
		"dashboard": "/", "search for a common word": "/search?q=boom",
		"search for a rare word":  "/search?q=boom+serial5001",
		"search for a near match": "/search?q=my+job%3A+it+goes+boom+at+0x7f3a",
		"search with filters":     "/search?q=word7&verdict=reproduced&gpu=Test+GPU",
	} {
		b.Run(name, func(b *testing.B) {
			timeOn := func(s *site) func() time.Duration {
				return func() time.Duration {
					return testbed.Time(func() { s.visitor.Get(path).Want(http.StatusOK, "It goes boom") })
				}
			}
			testbed.Compare(b, 50, timeOn(large), timeOn(small))
		})
	}
	b.Run("submit until offered", func(b *testing.B) {
		timeOn := func(s *site, p *peer) func() time.Duration {
			return func() time.Duration {
				var run string
				took := testbed.Time(func() { s.Submit(oneLine); run = p.offer().Run })
				p.decline(run, "is only being timed")
				s.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusOK)
				return took
			}
		}
		testbed.Compare(b, 50, timeOn(large, largePeer), timeOn(small, smallPeer))
	})
}

func BenchmarkPagesBehindALongQueue(b *testing.B) {
	queued := func(reports int) (*site, testbed.Report) {
		s := newSite(b)
		p := s.newPeer("rig", gpuMachine)
		p.hello.Status = *p.status("is busy with another run")
		p.greet()
		for i := range reports {
			requests := slices.Repeat([]store.Request{{Submitter: strconv.Itoa(i)}}, 99)
			must(s.db.Enqueue(b.Context(), s.Submit(needsCUDA).ID, requests...))
		}
		last := s.Submit(needsCUDA)
		s.WaitReason(last.Runs[0].ID, "in the queue")
		return s, last
	}
	long, lastOfLong := queued(100)
	short, lastOfShort := queued(1)
	for name, path := range map[string]func(testbed.Report) string{
		"dashboard":      func(testbed.Report) string { return "/" },
		"a run's page":   func(r testbed.Report) string { return "/r/" + r.ID },
		"a run's object": func(r testbed.Report) string { return "/api/v1/runs/" + r.Runs[0].ID },
	} {
		b.Run(name, func(b *testing.B) {
			timeOn := func(s *site, last testbed.Report) func() time.Duration {
				return func() time.Duration {
					return testbed.Time(func() { s.visitor.Get(path(last)).Want(http.StatusOK, "in the queue") })
				}
			}
			testbed.Compare(b, 50, timeOn(long, lastOfLong), timeOn(short, lastOfShort))
		})
	}
}

func BenchmarkLivePageAndCardWhile20ViewersJoinALargeRun(b *testing.B) {
	s := newSite(b)
	large, seq := s.talkative()
	beside := func(viewers int) func() time.Duration {
		return func() time.Duration {
			small := s.Submit(oneLine)
			for range viewers {
				ws := s.view(large, seq)
				defer ws.Close()
				defer readUntil(b, ws, "patches")
			}
			return testbed.Time(func() {
				readUntil(b, s.view(small, 0), "patches")
				s.visitor.Get("/r/" + small.ID + "/card.png")
			})
		}
	}
	testbed.Compare(b, 3, beside(20), beside(0))
}
