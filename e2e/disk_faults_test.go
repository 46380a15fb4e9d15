package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// Each disk fault prepares a process that keeps its files in the folder, and returns a function that turns the
// fault on and off.
var diskFaults = map[string]func(t *testing.T, p *testbed.Process, folder string) (fail func(bool)){
	"failed write": func(t *testing.T, p *testbed.Process, _ string) func(bool) {
		return func(on bool) {
			limit := unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
			if on {
				limit.Cur = 1
			}
			if err := unix.Prlimit(p.ID(), unix.RLIMIT_FSIZE, &limit, nil); err != nil {
				t.Fatal(err)
			}
		}
	},
	"full disk": func(t *testing.T, p *testbed.Process, folder string) func(bool) {
		script := `mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"`
		mounting := []string{"unshare", "--mount", "sh", "-c", script, folder}
		if got := invoke(t, command(t, "env", append(mounting, "true")...)); got.status != 0 {
			t.Skipf("a small file system cannot be mounted here: %s", got.stderr)
		}
		p.Args = append(mounting, p.Args...)
		return func(on bool) {
			filler := fmt.Sprintf("/proc/%d/root%s/filler", p.ID(), folder)
			if !on {
				os.Remove(filler)
			} else if os.WriteFile(filler, make([]byte, 16<<20), 0o600) == nil {
				t.Fatal("the disk did not fill")
			}
		}
	},
}

func TestAServerThatCannotWriteSaysSoAndCatchesUp(t *testing.T) {
	for name, prepare := range diskFaults {
		t.Run(name, func(t *testing.T) {
			g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
			fail := prepare(t, server.Process, server.Data)
			server.Stop()
			server.Start()
			server.StartAgent("box", g.agentFlags()...)
			report, run := g.start(server.API, 50_000)

			fail(true)
			g.open()
			testbed.Eventually(t, "the server was unhealthy", func() bool {
				return server.Do(http.MethodGet, "/healthz", nil).Status == http.StatusServiceUnavailable
			})
			refused := server.Post("/api/v1/reports", `{"preset": "fork-blas"}`)
			refused.Want(http.StatusServiceUnavailable, "cannot write to its database")
			server.Get("/r/" + report)
			fail(false)

			wantWhole(t, server.API, run, 50_000)
			server.Get("/healthz")
		})
	}
}

func TestAnIdleServerIsHealthyAgainOnceItsDiskIs(t *testing.T) {
	for name, prepare := range diskFaults {
		t.Run(name, func(t *testing.T) {
			server := testbed.StartServer(t, "--local-agent=false")
			fail := prepare(t, server.Process, server.Data)
			server.Stop()
			server.Start()

			fail(true)
			server.Post("/api/v1/reports", `{"preset": "fork-blas"}`).Want(http.StatusServiceUnavailable)
			server.Do(http.MethodGet, "/healthz", nil).Want(http.StatusServiceUnavailable)
			fail(false)

			server.Get("/healthz")
		})
	}
}

func TestAnAgentThatCannotWriteGivesAnErrorAndNoVerdict(t *testing.T) {
	for name, prepare := range diskFaults {
		t.Run(name, func(t *testing.T) {
			g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
			agent := server.NewAgent("box", g.agentFlags()...)
			fail := prepare(t, agent.Process, agent.State)
			agent.Start()
			_, run := g.start(server.API, 50_000)

			fail(true)
			g.open()

			got := server.Await(run)
			explained := strings.Contains(got.Reason, "its disk") && !strings.Contains(got.Reason, agent.State)
			if got.State != repro.Errored || got.Verdict != "" || !explained {
				t.Errorf("the run is %s %s: %s", got.State, got.Verdict, got.Reason)
			}
			counted(t, server.Log(run))
			fail(false)
			_, next := g.start(server.API, 10)
			wantWhole(t, server.API, next, 10)
		})
	}
}
