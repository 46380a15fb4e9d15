package agent

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner"
)

func TestAnIdleAgentRetriesAFailedSelfTestButDoesNotPollItsGPU(t *testing.T) {
	testbed.Need(t, "cc")
	toolkit := t.TempDir()
	write := func(name, script string) {
		os.MkdirAll(filepath.Dir(toolkit+name), 0o755)
		if err := os.WriteFile(toolkit+name, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	const version = `[ "$1" = --version ] && exec echo "release 12.4, V12.4.1"` + "\n"
	write("/nvvm/version", "")
	write("/bin/nvcc", version+"exit 1")
	write("/bin/nvidia-smi", `echo "$@" >>`+toolkit+`/asked
		case $1 in --query-gpu*) echo "0, GPU-00000000-1111-2222-3333-444444444444, Test Card, 550.1, 8192, 8.6"; esac`)
	t.Setenv("PATH", toolkit+"/bin:/usr/bin:/bin")
	t.Setenv("CUDA_HOME", toolkit)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	t.Setenv("OCL_ICD_VENDORS", t.TempDir()) // The other APIs are slow to test.
	t.Setenv("VK_DRIVER_FILES", t.TempDir())
	machine, err := runner.New(t.Context(), runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	offersCUDA := func() bool { return len(machine.Seats()[0].Machine.Lacks([]repro.Need{repro.NeedCUDA})) == 0 }
	if offersCUDA() || os.Remove(toolkit+"/asked") != nil {
		t.Fatalf("at its start, the machine has %+v", machine.Seats())
	}

	write("/bin/nvcc", version+packagetest.PassSelfTest)
	a := &agent{Config: Config{Log: slog.New(slog.DiscardHandler)}, runner: machine, gpus: gpusOf(machine.Seats())}
	ctx, stop := context.WithTimeout(t.Context(), testbed.Patience)
	const interval = 10 * time.Millisecond
	a.workers.Go(func() { a.watchGPUs(ctx, interval/5, interval) })
	for !offersCUDA() && ctx.Err() == nil {
		time.Sleep(interval)
	}
	stop()
	a.workers.Wait()
	if asked, _ := os.ReadFile(toolkit + "/asked"); !offersCUDA() || len(asked) > 0 {
		t.Errorf("the machine has %+v, and nvidia-smi was asked %q", machine.Seats(), asked)
	}
}
