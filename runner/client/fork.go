package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// A Fork is what a report means for the bug of the report that it was made from.
type Fork struct {
	fork.Result
	Report   string `json:"report"`
	URL      string `json:"url"`
	Original string `json:"original"`
	Patch    string `json:"patch,omitempty"` // its address
}

// CheckReport fails unless the server has the report. A refusal is a *repro.Problem.
func (c Client) CheckReport(ctx context.Context, id string) error {
	_, err := c.report(ctx, id)
	return err
}

// WaitFork follows a fork until it has been tested. It calls changed whenever the reason for the wait does.
func (c Client) WaitFork(ctx context.Context, id string, changed func(Fork)) (Fork, error) {
	var last Fork
	for answered := time.Now(); ; {
		var next Fork
		path := "/api/v1/reports/" + url.PathEscape(id) + "/fork?wait=" + pollTime.String()
		err := c.call(ctx, http.MethodGet, path, nil, &next)
		_, refused := errors.AsType[*repro.Problem](err)
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case refused || err != nil && time.Since(answered) > outageTime:
			return last, err
		case err != nil:
			time.Sleep(pollTime / 4)
			continue
		case next.Outcome != fork.Testing:
			return next, nil
		case next.Reason != last.Reason:
			changed(next)
		}
		last, answered = next, time.Now()
	}
}
