package stackview

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func summaryOf(t *testing.T, script reprotest.Script) string {
	c := Cases(script.Record(t).Result())[0]
	return c.Sentence() + "\n" + strings.Join(c.Summary(), "\n")
}

func TestAGPUHangHasTheKernelBesideTheCallThatWaits(t *testing.T) {
	const want = `It hangs in spin at main.cu:2.
GPU thread of kernel spin, block (1,0,0), thread (32,0,0)
  spin at main.cu:2
Host thread of main
  sched_yield (libc.so.6)
  … 3 frames in libcuda.so.1
  cuCtxSynchronize (libcuda.so.1)
  cudaDeviceSynchronize (libcudart.so.13)
  finish at main.cu:5
  main at main.cu:8
12 host threads of main: in pthread_cond_wait (libc.so.6)`
	if got := summaryOf(t, reprotest.GPUHang(t)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestACrashHasPythonsFramesAndNoThreadThatWaits(t *testing.T) {
	python := repro.Stack{Kind: repro.PythonStack, Frames: []repro.Frame{
		{Function: "load", File: "elsewhere.py", Line: 9, Own: true}, // Only the repro's files say what is its own.
		{Function: "<module>", File: "main.py", Line: 2},
	}}
	crashed := repro.Stack{Kind: repro.HostStack, Fault: "SIGSEGV"}
	end := repro.End{Signal: "SIGSEGV", Stacks: []repro.Stack{python, reprotest.InDriver(""), crashed}}
	const want = `SIGSEGV at an unknown place.
Host thread · SIGSEGV
Python thread
  load at elsewhere.py:9
  <module> at main.py:2`
	if got := summaryOf(t, reprotest.Stacked(t, end)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAStackOutsideTheReproIsCutAfterItsInnermostFrames(t *testing.T) {
	rows := Brief(reprotest.InDriver("SIGSEGV")) // No result has marked its frames.
	if len(rows) != 5 || rows[4].String() != "… 3 frames in libc.so.6" {
		t.Errorf("got %v", rows)
	}
}

func TestFramesWithNoNamesAreFoldedAlsoWithNoLineOfTheReporters(t *testing.T) {
	unnamed := repro.Frame{Library: "libffi.so"}
	frames := []repro.Frame{{Function: "strlen"}, unnamed, unnamed, unnamed, {Function: "ffi_call"}, unnamed, unnamed}
	const want = "[strlen … 3 frames in libffi.so ffi_call … 2 frames in libffi.so]"
	if got := fmt.Sprint(Brief(repro.Stack{Frames: frames})); got != want {
		t.Error(got)
	}
}
