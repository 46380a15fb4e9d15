package web

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/loadqueue"
)

// withEvidence loads a run's record, and passes it to use with the number of its last event. A record
// can fill hundreds of megabytes, so other loads may be waiting: use must not write to the client.
// Spans are only given room here, and are read by loader.spans.
func (l *loader) withEvidence(
	ctx context.Context, run store.Run, kinds []repro.EventKind, use func(record *repro.Record, last int64) error,
) error {
	release, err := l.reserveMemory(ctx, l.quota.Address(ctx), kinds, run)
	if err != nil {
		return err
	}
	defer release()
	record, last, err := l.store.Record(ctx, run, withoutSpans(kinds)...)
	if err != nil {
		return err
	}
	return use(record, last)
}

func withoutSpans(kinds []repro.EventKind) []repro.EventKind {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind repro.EventKind) bool { return kind == repro.SpanEvent })
}

// reserveMemory waits until the runs' records, with the given kinds of evidence, may be loaded.
func (l *loader) reserveMemory(
	ctx context.Context, address string, kinds []repro.EventKind, runs ...store.Run,
) (release func(), err error) {
	measure := func() (repro.Size, error) {
		var total repro.Size
		for _, run := range runs {
			size, err := l.store.RecordSize(ctx, run, kinds...)
			if err != nil {
				return 0, err
			}
			total += size
		}
		return total, nil
	}
	return l.queue.Acquire(ctx, loadqueue.Load{Address: address, Subject: runs[0].ID}, measure)
}

// queued makes a handler wait in the load queue. It is for one whose response may be many megabytes,
// and that reserves no memory itself.
func (l *loader) queued(next handler) handler {
	return buffered(func(w http.ResponseWriter, r *http.Request) error {
		load := loadqueue.Load{Address: l.quota.Address(r.Context()), Subject: r.URL.RequestURI()}
		release, err := l.queue.AcquireSmall(r.Context(), load)
		if err != nil {
			return err
		}
		defer release()
		return next(w, r)
	})
}

// buffered sends the response only once the handler has returned, so a slow client keeps nobody waiting.
func buffered(build handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		response := &bufferedResponse{ResponseWriter: w, status: http.StatusOK}
		if err := build(response, r); err != nil {
			return err
		}
		return send(w, response.status, w.Header().Get("Content-Type"), response.body.Bytes())
	}
}

// A bufferedResponse holds back the status and the body. Headers go to the real writer.
type bufferedResponse struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (b *bufferedResponse) WriteHeader(status int)         { b.status = status }
func (b *bufferedResponse) Write(text []byte) (int, error) { return b.body.Write(text) }
