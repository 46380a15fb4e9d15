// Package testbed runs real servers and agents for tests, on loopback, and speaks to them as a
// user would. Everything that it starts ends with the test, and every helper fails the test on an error.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Patience is how long a helper waits. It can be long, since only a failing test waits it out.
const Patience = 3 * time.Minute

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Need skips the test unless the programs are installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// NeedSandbox skips the test where own code cannot run.
func NeedSandbox(t testing.TB) {
	t.Helper()
	bwrap := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
	if output, err := bwrap.CombinedOutput(); err != nil {
		t.Skipf("bubblewrap does not work here: %v %s", err, output)
	}
}

// NeedOpenCL skips the test where no OpenCL platform is installed.
func NeedOpenCL(t testing.TB) {
	t.Helper()
	if vendors, _ := filepath.Glob("/etc/OpenCL/vendors/*.icd"); len(vendors) == 0 {
		t.Skip("no OpenCL platform is installed")
	}
}

// NeedPoCL skips the test where PoCL is not installed, and returns the file that registers it with the loader.
func NeedPoCL(t testing.TB) string {
	t.Helper()
	const registration = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(registration); err != nil {
		t.Skip("PoCL is not installed")
	}
	return registration
}
