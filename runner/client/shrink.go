package client

import (
	"context"
	"net/url"
	"time"
)

// Shrink has the server search for a smaller repro with the bug that a run showed, and returns the search's run.
// Once that has ended, its Shrink names the smaller report. A zero limit means the server's default.
func (c Client) Shrink(ctx context.Context, runID string, limit time.Duration) (search Run, err error) {
	request := map[string]string{}
	if limit != 0 {
		request["time"] = limit.String()
	}
	err = c.create(ctx, "/api/v1/runs/"+url.PathEscape(runID)+"/shrink", request, &search)
	return search, err
}
