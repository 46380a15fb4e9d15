package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"gpurepro/internal/testbed"
)

func TestMetricsParseAndAreAllInTheManual(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	server.As("").Submit(briefManifest)
	server.StartAgent("lent")
	body := server.Get("/metrics").Want(http.StatusOK,
		"gpurepro_agents_online 1\n", `gpurepro_open_runs{state="awaiting-approval"} 1`).Body
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(body))
	orFail(t, err)
	manual, err := os.ReadFile(testbed.Path(t, "docs/deploy.md"))
	orFail(t, err)
	for name := range families {
		if strings.HasPrefix(name, "gpurepro_") && !strings.Contains(string(manual), "`"+name) {
			t.Errorf("docs/deploy.md lacks %s", name)
		}
	}
}

func TestTheManualListsEveryAPIRoute(t *testing.T) {
	manual, err := os.ReadFile(testbed.Path(t, "docs/api.md"))
	orFail(t, err)
	description, err := os.ReadFile(testbed.Path(t, "web/openapi.json"))
	orFail(t, err)
	var api struct{ Paths map[string]map[string]any }
	orFail(t, json.Unmarshal(description, &api))
	for path, methods := range api.Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			if method != "parameters" && !strings.Contains(string(manual), "`"+route+"`") {
				t.Errorf("docs/api.md lacks %s", route)
			}
		}
	}
}
