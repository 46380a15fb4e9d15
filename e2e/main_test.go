// Package e2e tests the whole program as its users run it: real servers, agents and command lines.
package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gpurepro/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// The exit statuses that the manual promises.
const (
	exitFailure        = 1
	exitBadInput       = 2
	exitNothingLearned = 125
)

// An invocation is what one command line did.
type invocation struct {
	stdout, stderr string
	status         int
}

func (i invocation) String() string {
	return fmt.Sprintf("status %d\n%s%s", i.status, i.stderr, i.stdout)
}

// command prepares a program that keeps its builds beside the binary, and not in the user's cache.
func command(t testing.TB, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(filepath.Dir(testbed.Binary(t)), "cache"))
	return cmd
}

func invoke(t testing.TB, cmd *exec.Cmd) invocation {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return invocation{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
}

// gpurepro runs the binary to its end.
func gpurepro(t testing.TB, args ...string) invocation {
	t.Helper()
	return invoke(t, command(t, testbed.Binary(t), args...))
}

// check returns the value, and panics on an error.
func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func orFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderOf takes the name and content of each file.
func folderOf(t testing.TB, namesAndContents ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		err := os.WriteFile(filepath.Join(dir, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o755)
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// withoutBubblewrap leaves only a folder of its own on the command's PATH.
func withoutBubblewrap(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	return cmd
}

// succeed runs a program to its end, which must be status 0.
func succeed(t testing.TB, program string, args ...string) invocation {
	t.Helper()
	got := invoke(t, command(t, program, args...))
	if got.status != 0 {
		t.Fatalf("%s %q: %s", program, args, got)
	}
	return got
}
