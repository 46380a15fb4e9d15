package runner

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gpurepro/runner/internal/supervisor"
)

// The slow initialisers all wait for path/filepath. One more import in the supervisor can put them ahead of it,
// which would slow down every command.
func TestTheSupervisorStartsAheadOfSlowInitialisers(t *testing.T) {
	command := exec.Command(must(os.Executable()), supervisor.Argument)
	command.Env = []string{"GODEBUG=inittrace=1"}
	trace := string(must(command.CombinedOutput()))
	if !strings.Contains(trace, "init os ") || strings.Contains(trace, "init path/filepath ") {
		t.Errorf("these were initialised first:\n%s", trace)
	}
}
