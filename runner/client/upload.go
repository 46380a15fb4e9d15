package client

import (
	"context"
	"net/http"
	"slices"

	"gpurepro/repro"
)

// codeRoute is in the API description of every server that takes generated code.
const codeRoute = "/api/v1/runs/{run}/code"

// Upload creates a report whose run happened elsewhere. An older server gets it without its generated code.
func (c Client) Upload(ctx context.Context, saved repro.Saved) (report Report, err error) {
	return c.upload(ctx, saved, "")
}

// UploadUnlisted is Upload for a report that stays out of lists. It refuses an older server, which would list it.
func (c Client) UploadUnlisted(ctx context.Context, saved repro.Saved) (Report, error) {
	known, err := c.hasRoute(ctx, ownReportsRoute)
	if err != nil {
		return Report{}, err
	}
	if !known {
		return Report{}, &repro.Problem{Message: "this server is too old to keep a report unlisted"}
	}
	return c.upload(ctx, saved, "?unlisted=true")
}

// ownReportsRoute came with unlisted reports.
const ownReportsRoute = "/api/v1/account/reports"

func (c Client) hasRoute(ctx context.Context, route string) (bool, error) {
	var description struct{ Paths map[string]any }
	err := c.call(ctx, http.MethodGet, "/api/v1/openapi.json", nil, &description)
	return description.Paths[route] != nil, err
}

func (c Client) upload(ctx context.Context, saved repro.Saved, query string) (report Report, err error) {
	if slices.ContainsFunc(saved.Events, hasCode) {
		known, err := c.hasRoute(ctx, codeRoute)
		if err != nil {
			return report, err
		}
		if !known {
			saved = withoutCode(saved)
		}
	}
	err = c.create(ctx, "/api/v1/uploads"+query, saved, &report)
	return report, err
}

func hasCode(e repro.Event) bool { return e.End != nil && len(e.End.Code) > 0 }

// withoutCode leaves the steps that kept generated code, so that the others keep their numbers.
func withoutCode(saved repro.Saved) repro.Saved {
	ofCode := map[int]bool{}
	for _, e := range saved.Events {
		ofCode[e.Step] = ofCode[e.Step] || hasCode(e)
	}
	events := slices.DeleteFunc(slices.Clone(saved.Events), func(e repro.Event) bool {
		return e.Artifact != nil && ofCode[e.Step]
	})
	for i, e := range events {
		events[i].Seq = int64(i + 1)
		if hasCode(e) {
			events[i].End = &repro.End{}
		}
	}
	saved.Events = events
	saved.Format = saved.OldestFormat()
	return saved
}
