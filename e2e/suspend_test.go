package e2e

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// A pause suspends a process, and then lets it run.
type pause struct {
	signal         syscall.Signal
	stopped, awake time.Duration
	times          int
}

// runWithPauses suspends the process group of gpurepro run from when its program prints "began". It returns the log,
// followed by the result.
func runWithPauses(t *testing.T, manifest string, p pause, flags ...string) string {
	args := append([]string{"run", "-v", "--json", folderOf(t, "repro.toml", manifest)}, flags...)
	cmd := command(t, testbed.Binary(t), args...)
	var result strings.Builder
	cmd.Stdout, cmd.SysProcAttr = &result, &syscall.SysProcAttr{Setpgid: true}
	stderr := bufio.NewReader(check(cmd.StderrPipe()))
	check(0, cmd.Start())
	for check(stderr.ReadString('\n')) != "began\n" {
	}
	log := make(chan []byte)
	go func() { log <- check(io.ReadAll(stderr)) }()
	for range p.times {
		syscall.Kill(-cmd.Process.Pid, p.signal)
		time.Sleep(p.stopped)
		syscall.Kill(-cmd.Process.Pid, syscall.SIGCONT)
		time.Sleep(p.awake)
	}
	printed := <-log
	cmd.Wait()
	return string(printed[max(0, len(printed)-200):]) + result.String()
}

// printsMuch takes 0.7 s, but only while its output is taken.
const printsMuch = "echo began; sleep 0.1; for i in 1 2 3 4 5 6; do seq 50000 | cat; sleep 0.1; done; echo ended"

func TestSuspendingARunNeitherMakesNorHidesAHang(t *testing.T) {
	for name, p := range map[string]pause{
		"once":       {signal: syscall.SIGSTOP, stopped: 1700 * time.Millisecond, times: 1},
		"by Ctrl-Z":  {signal: syscall.SIGTSTP, stopped: 3 * time.Second, times: 1},
		"many times": {signal: syscall.SIGSTOP, stopped: 40 * time.Millisecond, awake: time.Millisecond, times: 80},
	} {
		for run, want := range map[string]string{printsMuch: "not-reproduced", printsMuch + "; sleep 60": "reproduced"} {
			t.Run(name+"/"+want, func(t *testing.T) {
				t.Parallel()
				said := runWithPauses(t, "run = '"+run+"'\ntimeout = '2s'\nsymptom.hang = true", p)
				if !strings.Contains(said, `"verdict": "`+want+`"`) {
					t.Error(said)
				}
			})
		}
	}
}

func TestSuspendingARunUsesUpNeitherStopAfterNorOurLimits(t *testing.T) {
	manifest := "run = '" + printsMuch + "; sleep 60'\nstop_after = '2s'\ntimeout = '3s'\nsymptom.output = 'ended'"
	p := pause{signal: syscall.SIGSTOP, stopped: 6 * time.Second, times: 1}
	said := runWithPauses(t, manifest, p, "--max-run-time", "6s")
	if !strings.Contains(said, `"verdict": "reproduced"`) {
		t.Error(said)
	}
}

func TestASuspendedServerLosesNoRun(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, append(quickLoss, "--expire-after", "6s")...)
	server.StartAgent("box", g.agentFlags()...)
	_, run := g.start(server.API, 10)
	waiting := server.Submit("needs = ['cuda>=99']\nrun = 'true'").Runs[0].ID
	time.Sleep(time.Second / 2) // for the reaper to see both

	server.Signal(syscall.SIGSTOP)
	time.Sleep(7 * time.Second)
	server.Signal(syscall.SIGCONT)
	time.Sleep(time.Second / 2)

	if got := server.Run(waiting); got.State != repro.Queued {
		t.Errorf("the waiting run is %s: %s", got.State, got.Reason)
	}
	g.open()
	wantWhole(t, server.API, run, 50)
}
