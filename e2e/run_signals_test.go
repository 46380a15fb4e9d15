package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gpurepro/internal/testbed"
)

func TestNoProcessOutlivesARunnerThatIsSignalled(t *testing.T) {
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL} {
		seconds := fmt.Sprintf("60.%d%d", os.Getpid(), i)
		running := func() bool {
			names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, name := range names {
				if arguments, _ := os.ReadFile(name); string(arguments) == "sleep\x00"+seconds+"\x00" {
					return true
				}
			}
			return false
		}
		await := func(want bool) {
			for deadline := time.Now().Add(20 * time.Second); running() != want; time.Sleep(5 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("round %d, %s: the process is running: %v", i, signal, !want)
				}
			}
		}
		folder := folderOf(t, "repro.toml", "run = 'setsid sleep "+seconds+" & wait'")
		cmd := command(t, testbed.Binary(t), "run", folder)
		if i >= 2 {
			withoutBubblewrap(t, cmd)
		}
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		await(true)
		cmd.Process.Signal(signal)
		await(false)
		said, _ := bufio.NewReader(stdout).ReadString(0)
		cmd.Wait()
		if signal == syscall.SIGINT && (cmd.ProcessState.ExitCode() != 125 || !strings.Contains(said, "cancelled")) {
			t.Errorf("an interrupted run %s, saying %q", cmd.ProcessState, said)
		}
	}
}
