package trace

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/cuda"
)

func TestCUDATracerBuilds(t *testing.T) {
	if os.Getenv("CUDA_HOME") == "" {
		t.Skip("CUDA_HOME is not set")
	}
	p := buildTracer(t, cuda.API)
	for name, path := range Variables(p.api, p.dir, p.dir) {
		if _, err := os.Stat(path); err != nil && name != "GPUREPRO_RECORDS" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCUDATracerOnAGPU(t *testing.T) {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("needs an NVIDIA GPU: run make test-gpu")
	}
	p := buildProgram(t, cuda.API, "nvcc", "-arch=native", "testdata/cuda.cu")
	for _, ending := range []string{"exit", "crash", "hang", "fork"} {
		t.Run(ending, func(t *testing.T) {
			r := p.trace(t, ending, map[string]string{"hang": "cudaDeviceSynchronize"}[ending])
			if r.output != "result 42\n" {
				t.Errorf("ended with %s and printed %q", r.ended, r.output)
			}
			expectCUDAWork(t, r)
			switch ending {
			case "exit":
				r.expect(t, unfinished)
			case "hang":
				r.expect(t, unfinished, "cudaDeviceSynchronize")
			case "fork":
				expectCUDAFork(t, r)
			}
		})
	}
}

// testdata/cuda.records is what "cuda.cu fork" left on an H200 with driver 580.178.04 and CUDA 13.0,
// less the zeros at its end.
func TestReadsARealCUDATrace(t *testing.T) {
	r := decode(t, realRecords(t))
	expectCUDAWork(t, r)
	expectCUDAFork(t, r)
}

func expectCUDAWork(t *testing.T, r recording) {
	t.Helper()
	r.expect(t, func(s repro.Span) string {
		if !s.OnDevice() {
			return ""
		}
		detail, _, replayed := strings.Cut(s.Detail, ", graph ")
		return fmt.Sprintf("%s %s: %s; replayed %t", s.Kind, s.Name, detail, replayed)
	},
		"memset memset: 256 bytes, value 0x0; replayed false",
		"kernel void bump<40>(int*): grid 1×1×1, block 64×1×1; replayed false",
		"kernel void bump<1>(int*): grid 1×1×1, block 64×1×1; replayed true",
		"kernel void bump<1>(int*): grid 1×1×1, block 64×1×1; replayed true",
		"kernel doze(int): grid 1×1×1, block 1×1×1; replayed false",
		"copy copy to host: 256 bytes; replayed false")

	work, done := r.only(t, "work"), r.only(t, "done")
	r.expect(t, func(s repro.Span) string {
		if s.Process != work.Process {
			return ""
		}
		return failures(s)
	},
		"cudaSetDevice cudaErrorInvalidDevice",
		"cudaGetLastError cudaErrorInvalidDevice",
		"cudaStreamQuery cudaErrorStreamCaptureUnsupported, invalidating the capture",
		"cudaMemsetAsync cudaErrorStreamCaptureInvalidated",
		"cudaStreamEndCapture cudaErrorStreamCaptureInvalidated",
		"cudaGetLastError cudaErrorStreamCaptureInvalidated")

	if poll := r.named("cudaStreamQuery")[0]; poll.Detail != "cudaErrorNotReady" {
		t.Errorf("a poll is recorded as %+v", poll)
	}
	if load := r.named("lazy kernel loading"); len(load) == 0 || load[0].Detail != "void bump<40>(int*)" {
		t.Errorf("the lazy loads are %+v", load)
	}

	launches, replays := r.named("cudaGraphLaunch"), r.named("void bump<1>(int*)")
	if len(launches) != 2 || len(replays) != 2 {
		t.Fatalf("the graph's launches are %+v", launches)
	}
	if wait := r.only(t, "cudaStreamSynchronize"); replays[0].Start < launches[0].Start || replays[1].End > wait.End {
		t.Errorf("host and device are not on one clock: %+v, %+v, %+v", launches, replays, wait)
	}
	if work.Kind != repro.SpanRange || done.Kind != repro.SpanMark || work.Lane != launches[0].Lane ||
		work.Start > r.named("cudaMalloc")[0].Start || done.Start < launches[1].End || work.End < done.Start {
		t.Errorf("NVTX gave %+v and %+v", work, done)
	}
}

func expectCUDAFork(t *testing.T, r recording) {
	t.Helper()
	parent := r.only(t, "fork").Process
	r.expect(t, func(s repro.Span) string {
		if s.Process == parent {
			return ""
		}
		return strings.TrimSpace(s.Name + " " + s.Detail + s.Error)
	}, fmt.Sprint("forked from process ", parent), "cudaMalloc cudaErrorInitializationError", "exit status 3")
}

func TestCUDATracerSaysWhenCUPTIIsMissing(t *testing.T) {
	if _, err := os.Stat("/usr/include/cupti.h"); err == nil {
		t.Skip("the distribution's CUPTI is installed")
	}
	build := exec.Command("sh", "../gpu/cuda/tracer/build.sh")
	build.Env = append(os.Environ(), "CUDA_HOME="+t.TempDir())
	output, err := build.CombinedOutput()
	if err == nil || !strings.HasPrefix(string(output), "CUPTI is not installed") {
		t.Errorf("%v: %s", err, output)
	}
}
