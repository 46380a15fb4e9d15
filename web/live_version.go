package web

import (
	"context"
	"net/http"

	"gpurepro/web/internal/cache"
)

// version tells an open page whether it is out of date. Every reader asks again and again, so the reply is cached.
func (h *reportHandlers) version(w http.ResponseWriter, r *http.Request) error {
	version, err := h.currentVersion(r.Context(), r.PathValue("report"))
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, version.ContentType, version.Body)
}

func (h *reportHandlers) currentVersion(ctx context.Context, reportID string) (*cache.Response, error) {
	return h.cache.Get(h.cache.ReportKey(reportID, "version "+reportID), func() (*cache.Response, bool, error) {
		// Others may be waiting for the reply, so it is finished even if its first reader leaves.
		version, err := h.store.ReportVersion(context.WithoutCancel(ctx), reportID)
		return &cache.Response{ContentType: "text/plain; charset=utf-8", Body: []byte(version)}, true, err
	})
}
