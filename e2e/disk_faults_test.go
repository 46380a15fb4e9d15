package e2e

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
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

// serveOnSmallDisk starts a server whose folder is on a disk that outlasts it. It returns that folder, as the test
// can reach it.
func serveOnSmallDisk(t *testing.T) (server *testbed.Server, folder string) {
	server = testbed.StartServer(t, "--local-agent=false")
	server.Stop()
	holder := testbed.NewProcess(t, "sh", "-c", "echo mounted; exec sleep 600")
	diskFaults["full disk"](t, holder, server.Data)
	holder.Start()
	holder.WaitOutput("mounted")
	server.Args = append([]string{"nsenter", "--mount", "--target", fmt.Sprint(holder.ID())}, server.Args...)
	server.Start()
	return server, fmt.Sprintf("/proc/%d/root%s", holder.ID(), server.Data)
}

func TestAServerWithAFullDiskStartsAndDeletesAndGetsTheSpaceBack(t *testing.T) {
	server, folder := serveOnSmallDisk(t)
	submit := func(size int) testbed.Reply {
		noise := make([]byte, size/2)
		rand.Read(noise)
		files := map[string]string{repro.ManifestName: "run = 'true'", "noise": hex.EncodeToString(noise)}
		return server.Post("/api/v1/reports", map[string]any{"files": files})
	}
	var reports []string
	for _, size := range []int{6 << 20, 1 << 20, 100 << 10} {
		for reply := submit(size); reply.Status != http.StatusServiceUnavailable; reply = submit(size) {
			reports = append(reports, testbed.Decode[testbed.Report](reply.Want(http.StatusCreated)).ID)
		}
	}
	fillTheRest := func() {
		if os.WriteFile(filepath.Join(folder, rand.Text()), make([]byte, 16<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
	}
	for _, stop := range []func(){server.Kill, func() { server.Stop() }} {
		stop()
		fillTheRest()
		server.Start()
		server.Get("/r/" + reports[0])
		submit(100).Want(http.StatusServiceUnavailable, "cannot write to its database")
	}

	fillTheRest()
	for _, report := range reports {
		server.Do(http.MethodDelete, "/api/v1/reports/"+report, nil).Want(http.StatusNoContent)
	}

	if info, err := os.Stat(filepath.Join(folder, store.FileName)); err != nil || info.Size() > 1<<20 {
		t.Errorf("the emptied database is %+v, %v", info, err)
	}
	server.Get("/healthz")
	submit(1 << 20).Want(http.StatusCreated)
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
