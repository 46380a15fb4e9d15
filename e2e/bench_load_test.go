package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

func openSocket(b *testing.B, server *testbed.Server, path, token string) *websocket.Conn {
	address := "ws" + strings.TrimPrefix(server.URL, "http") + path
	ws, _, err := websocket.DefaultDialer.Dial(address, http.Header{"Authorization": {"Bearer " + token}})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { ws.Close() })
	return ws
}

func openViewer(b *testing.B, server *testbed.Server, report testbed.Report) *websocket.Conn {
	return openSocket(b, server, "/r/"+report.ID+"/runs/"+report.Runs[0].ID+"/live", server.Token)
}

func residentMiB(b *testing.B, p *testbed.Process) (now, peak float64) {
	process, _ := procfs.NewProc(p.ID())
	status, err := process.NewStatus()
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	return float64(status.VmRSS) / (1 << 20), float64(status.VmHWM) / (1 << 20)
}

// ticker prints the time ten times a second, between the two moments that it is given.
const ticker = `#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int main(int argc, char **argv) {
  for (struct timespec now; !clock_gettime(CLOCK_REALTIME, &now) && now.tv_sec < atol(argv[2]); usleep(100000))
    if (now.tv_sec >= atol(argv[1])) printf("at=%ld%09ld\n", now.tv_sec, now.tv_nsec);
}`

func BenchmarkLineToViewerWith50Runs(b *testing.B) {
	const runs = 50
	testbed.NeedSandbox(b)
	server := testbed.StartServer(b, "--local-agent=false")
	for i := range runs {
		server.StartAgent(fmt.Sprint("agent ", i), "--accept", "approved")
	}
	from := time.Now().Add(10 * time.Second).Unix()
	stamp := regexp.MustCompile(`at=(\d{19})`)
	delays := make([][]time.Duration, runs)
	var viewers sync.WaitGroup
	for i := range runs {
		manifest := fmt.Sprintf("build = 'cc main.c'\nrun = './a.out %d %d'\ntimeout = '1m'", from, from+20)
		ws := openViewer(b, server, server.Submit(manifest, "main.c", ticker))
		viewers.Go(func() {
			var latest int64 // a summary quotes old lines again
			for _, message, err := ws.ReadMessage(); err == nil; _, message, err = ws.ReadMessage() {
				for _, found := range stamp.FindAllSubmatch(message, -1) {
					if printed, _ := strconv.ParseInt(string(found[1]), 10, 64); printed > latest {
						latest, delays[i] = printed, append(delays[i], time.Since(time.Unix(0, printed)))
					}
				}
			}
		})
	}
	viewers.Wait()
	all := slices.Concat(delays...)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(all)), "lines")
	b.ReportMetric(testbed.Quantile(all, 0.5).Seconds()*1e3, "ms-p50")
	b.ReportMetric(testbed.Quantile(all, 0.99).Seconds()*1e3, "ms-p99")
}

// The agents here are sockets that speak the protocol and beat as idle agents do.
func BenchmarkThousandAgentsAndTwoThousandViewers(b *testing.B) {
	const agents, viewers, runs = 1000, 2000, 50
	server := testbed.StartServer(b, "--local-agent=false", "--max-viewers", strconv.Itoa(viewers))
	var dropped, told atomic.Int64
	for i := range agents {
		_, token := server.Register(fmt.Sprint("agent ", i))
		ws := openSocket(b, server, wire.Path, token)
		seat := wire.Seat{ID: "0", Machine: repro.Machine{Arch: "x86_64"}}
		hello := &wire.Hello{Version: wire.Version, Instance: "one", Status: wire.Status{Seats: []wire.Seat{seat}}}
		_ = ws.WriteJSON(wire.FromAgent{Hello: hello})
		go func() {
			for _, _, err := ws.ReadMessage(); err == nil; _, _, err = ws.ReadMessage() {
				_ = ws.WriteJSON(wire.FromAgent{}) // one beat for each of the server's
			}
			dropped.Add(1)
		}()
	}
	var reports []testbed.Report
	for range runs {
		reports = append(reports, server.SubmitPreset("device-memset"))
	}
	var watching sync.WaitGroup
	for i := range viewers {
		ws := openViewer(b, server, reports[i%runs])
		watching.Go(func() {
			for _, message, err := ws.ReadMessage(); err == nil; _, message, err = ws.ReadMessage() {
				if strings.Contains(string(message), `"reload"`) {
					told.Add(1)
				}
			}
		})
	}
	time.Sleep(70 * time.Second) // past the silence after which a link is dead
	for _, report := range reports {
		server.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	}
	watching.Wait()
	_, peak := residentMiB(b, server.Process)
	b.ReportMetric(peak, "MiB-peak")
	b.ReportMetric(float64(dropped.Load()+viewers-told.Load()), "dropped")
}

// readFromDiskAgain drops a file from the page cache. What the linker has just written lies there in large pieces,
// and Linux counts all of a piece as resident once a program has touched any of it.
func readFromDiskAgain(b *testing.B, path string) {
	file := check(os.Open(path))
	defer file.Close()
	if err := errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkIdleMemory(b *testing.B) {
	testbed.NeedOpenCL(b)
	readFromDiskAgain(b, testbed.Binary(b))
	server := testbed.StartServer(b, "--local-agent=false")
	agent := server.StartAgent("box")
	report := func(when string) {
		time.Sleep(5 * time.Second)
		for name, process := range map[string]*testbed.Process{"server": server.Process, "agent": agent.Process} {
			resident, _ := residentMiB(b, process)
			b.ReportMetric(resident, "MiB-"+name+when)
		}
	}
	report("")
	used := server.SubmitPreset("opencl-init")
	server.Await(used.Runs[0].ID)
	server.Get("/r/" + used.ID)
	report("-after-a-run")
}
