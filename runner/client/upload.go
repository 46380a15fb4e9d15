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
	if slices.ContainsFunc(saved.Events, hasCode) {
		var description struct{ Paths map[string]any }
		if err := c.call(ctx, http.MethodGet, "/api/v1/openapi.json", nil, &description); err != nil {
			return report, err
		}
		if description.Paths[codeRoute] == nil {
			saved = withoutCode(saved)
		}
	}
	err = c.call(ctx, http.MethodPost, "/api/v1/uploads", saved, &report)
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
