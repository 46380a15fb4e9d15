package stackview

import (
	"fmt"
	"slices"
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

func TestAnAbortIsPlacedAtTheCodeThatGaveUp(t *testing.T) {
	libc := func(function string) repro.Frame { return repro.Frame{Function: function, Library: "libc.so.6"} }
	raising := []repro.Frame{libc("__pthread_kill_implementation"), libc("raise"), libc("abort"), libc("")}
	main := repro.Frame{Function: "main", File: "main.c", Line: 7, Own: true}
	for want, callers := range map[string][]repro.Frame{
		"in main at main.c:7":                               {libc("__assert_fail"), main},
		"in free (libc.so.6), called from main at main.c:7": {libc("free"), main},
		"in launch (libpocl.so)":                            {libc("__assert_fail"), {Function: "launch", Library: "libpocl.so"}, libc("clone")},
	} {
		stack := repro.Stack{Fault: "SIGABRT", Frames: slices.Concat(raising, callers)}
		if stack.Place() != want {
			t.Errorf("%s, not %s", stack.Place(), want)
		}
		if rows := fmt.Sprint(Brief(stack)); !strings.HasPrefix(rows, "[… ") || strings.Contains(rows, "pthread_kill") {
			t.Errorf("in brief: %s", rows)
		}
	}
}
