package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A Link is the address of a report, or of one of its runs or sweeps.
type Link struct {
	Server, Report string
	Run, Sweep     string // at most one is set
}

// ParseLink reads a permalink, or any link below one.
func ParseLink(text string) (Link, error) {
	id, err := ReportID(text)
	if err != nil {
		return Link{}, err
	}
	address, _ := url.Parse(text) // It has just been parsed.
	link := Link{Server: address.Scheme + "://" + address.Host, Report: id}
	kind, below, _ := strings.Cut(strings.TrimPrefix(address.Path, "/r/"+id+"/"), "/")
	switch part, _, _ := strings.Cut(below, "/"); kind {
	case "runs":
		link.Run = part
	case "sweeps":
		link.Sweep = part
	}
	return link, nil
}

// Delete removes a report with its runs and sweeps.
func (c Client) Delete(ctx context.Context, reportID string) error {
	return c.call(ctx, http.MethodDelete, "/api/v1/reports/"+url.PathEscape(reportID), nil, nil)
}

// Cancel ends the run or sweep that a link names, or else all of its report's that are open. It returns their
// addresses, also if some others could not be cancelled.
func (c Client) Cancel(ctx context.Context, link Link) (cancelled []string, failure error) {
	paths, err := c.openWork(ctx, link)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		var ended struct{ URL string }
		if err := c.call(ctx, http.MethodPost, path+"/cancel", nil, &ended); err != nil {
			failure = err
		} else {
			cancelled = append(cancelled, ended.URL)
		}
	}
	return cancelled, failure
}

// openWork gives the API's paths of what Cancel ends. Runs come newest first, so that none starts in the meantime.
func (c Client) openWork(ctx context.Context, link Link) (paths []string, err error) {
	const runs, sweeps = "/api/v1/runs/", "/api/v1/sweeps/"
	if link.Run != "" {
		return []string{runs + url.PathEscape(link.Run)}, nil
	}
	if link.Sweep != "" {
		return []string{sweeps + url.PathEscape(link.Sweep)}, nil
	}
	var report struct {
		Runs, Sweeps []struct {
			ID    string
			State repro.State
		}
	}
	err = c.call(ctx, http.MethodGet, "/api/v1/reports/"+url.PathEscape(link.Report), nil, &report)
	for _, sweep := range report.Sweeps {
		if !sweep.State.Ended() {
			paths = append(paths, sweeps+url.PathEscape(sweep.ID))
		}
	}
	for _, run := range slices.Backward(report.Runs) {
		if !run.State.Ended() {
			paths = append(paths, runs+url.PathEscape(run.ID))
		}
	}
	return paths, err
}
