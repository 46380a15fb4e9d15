package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// A gated repro counts until the test opens its gate, which is a file in a folder that the sandbox shows.
type gated struct {
	t    *testing.T
	gate string
}

func newGated(t *testing.T) gated {
	testbed.NeedSandbox(t)
	folder, err := os.MkdirTemp("", "gate")
	if err != nil || os.Chmod(folder, 0o755) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	return gated{t: t, gate: filepath.Join(folder, rand.Text())}
}

func (g gated) agentFlags(more ...string) []string {
	return append([]string{"--accept", "approved", "--expose", filepath.Dir(g.gate)}, more...)
}

// start submits the repro, and returns once it is under way. After the gate opens, it prints that many more lines.
func (g gated) start(api testbed.API, more int) (report, run string) {
	created := api.Submit(fmt.Sprintf(`timeout = "2m"
run = '''(setsid sh -c 'sleep 100; : %[1]s' &)
i=0; until [ -e %[1]s ]; do echo $((i += 1)); sleep 0.02; done
seq $((i + 1)) $((i + %[2]d)); echo end'''
symptom.output = '^end$'`, g.gate, more))
	api.WaitLine(created.Runs[0].ID, "2")
	return created.ID, created.Runs[0].ID
}

func (g gated) open() {
	if err := os.WriteFile(g.gate, nil, 0o644); err != nil {
		g.t.Fatal(err)
	}
}

func (g gated) waitNoProcess() {
	testbed.Eventually(g.t, "the run's processes were gone", func() bool {
		commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, name := range commands {
			if text, _ := os.ReadFile(name); strings.Contains(string(text), g.gate) {
				return false
			}
		}
		return true
	})
}

// counted checks that a log's numbers are 1, 2, 3 and so on, and returns the last.
func counted(t testing.TB, log string) (last int) {
	t.Helper()
	for line := range strings.Lines(log) {
		if number, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && strings.HasSuffix(line, "\n") {
			last++
			if number != last {
				t.Fatalf("line %d of the log is %d", last, number)
			}
		}
	}
	return last
}

func wantWhole(t *testing.T, api testbed.API, run string, atLeast int) {
	t.Helper()
	if got := api.Await(run); got.Verdict != repro.Reproduced {
		t.Fatalf("the run is %s %s: %s", got.State, got.Verdict, got.Reason)
	}
	if last := counted(t, api.Log(run)); last < atLeast {
		t.Errorf("the log counts to %d, not %d", last, atLeast)
	}
}
