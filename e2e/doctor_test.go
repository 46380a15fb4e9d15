package e2e

import (
	"os"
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

func TestDoctorsReportHasNothingPrivate(t *testing.T) {
	doctor := command(t, testbed.Binary(t), "doctor", "--report")
	host, _ := os.Hostname()
	doctor.Env = append(doctor.Env, "CUDA_VISIBLE_DEVICES=GPU-5d5ba0d6", "NVCC_CCBIN=/srv/acme/bin/g++",
		"NVCC_PREPEND_FLAGS=-I/usr/include/eigen3 -DHOST="+host)
	got := invoke(t, doctor)
	for _, want := range []string{"Sandbox", "opencl-init", "NVCC_CCBIN=[path]", "-I/usr/include/eigen3"} {
		if got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("it lacks %q: %v", want, got)
		}
	}
	for _, private := range []string{"acme", "5d5ba0d6", "HOST=" + host, os.TempDir() + "/"} {
		if strings.Contains(got.stdout, private) && private != "HOST=localhost" {
			t.Errorf("it has %q: %v", private, got)
		}
	}
}
