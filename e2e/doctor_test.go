package e2e

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

func TestDoctorSaysWhatIsMissingAndHowToInstallIt(t *testing.T) {
	got := invoke(t, withoutBubblewrap(t, command(t, testbed.Binary(t), "doctor")))
	if got.status != 0 || !strings.Contains(got.stdout, "apt-get install bubblewrap") ||
		!strings.Contains(got.stdout, "opencl-init") {
		t.Error(got)
	}
}
