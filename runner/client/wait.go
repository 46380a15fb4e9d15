package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"gpurepro/repro"
)

const (
	// pollTime is how long the server holds one request for a run that has not ended.
	pollTime = 2 * time.Second
	// outageTime outlasts a restart of the server, during which a run goes on.
	outageTime = 5 * time.Minute
)

// Wait follows a run to its end, and a lost or failed one on to its retry. It calls changed whenever the
// reason for the run's state does.
func (c Client) Wait(ctx context.Context, run Run, changed func(Run)) (Run, error) {
	answered := time.Now()
	for {
		next, retried, err := c.next(ctx, run)
		if ctx.Err() != nil {
			return run, context.Cause(ctx)
		}
		_, refused := errors.AsType[*repro.Problem](err)
		if refused || err != nil && time.Since(answered) > outageTime {
			return run, err
		}
		if err != nil {
			time.Sleep(pollTime / 4)
			continue
		}
		if next.State.Ended() && !retried {
			return next, nil
		}
		if next.Reason != run.Reason {
			changed(next)
		}
		run, answered = next, time.Now()
	}
}

func (c Client) next(ctx context.Context, run Run) (next Run, retried bool, err error) {
	next, err = c.run(ctx, run.ID, pollTime)
	if err != nil || next.State != repro.Lost && next.State != repro.Errored {
		return next, false, err
	}
	report, err := c.report(ctx, next.Report)
	if i := slices.IndexFunc(report.Runs, func(r Run) bool { return r.RetryOf == next.ID }); i >= 0 {
		return report.Runs[i], true, nil
	}
	return next, false, err
}
