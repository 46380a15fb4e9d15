package e2e

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

func TestSubmitKeepsAReportUnlisted(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	got := gpurepro(t, "submit", "device-memset", "--unlisted", "--server", server.URL)
	page := strings.TrimPrefix(strings.TrimSpace(got.stdout), server.URL)
	if !strings.Contains(server.Get(page).Body, ">unlisted<") || strings.Contains(server.Get("/").Body, page) {
		t.Errorf("the report is listed: %v", got)
	}
}
