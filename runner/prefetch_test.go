package runner

import (
	"context"
	"testing"
)

func TestNothingIsDownloadedDuringAPause(t *testing.T) {
	p := prefetcher{lifetime: t.Context()}
	ended := false
	p.start(func(ctx context.Context) {
		<-ctx.Done()
		ended = true
	})
	resume := p.pause()
	if !ended {
		t.Error("the pause began beside a download")
	}
	p.start(func(context.Context) { t.Error("a download began during the pause") })
	resume()
	started := make(chan struct{})
	p.start(func(context.Context) { close(started) })
	<-started
}
