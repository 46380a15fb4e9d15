package trace

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/opencl"
)

func TestOpenCLTracer(t *testing.T) {
	if exec.Command("cc", "-E", "testdata/opencl.c").Run() != nil {
		t.Skip("a C compiler or OpenCL's headers are missing")
	}
	p := buildProgram(t, opencl.API, "cc", "testdata/opencl.c", "-lOpenCL")
	untraced, err := p.command(t, "exit").Output()
	platforms := strings.Count(string(untraced), "result 42")
	if platforms == 0 {
		t.Skipf("no OpenCL platform works here: %v", err)
	}
	t.Logf("untraced:\n%s", untraced)

	expectAllWork := func(t *testing.T, r recording) {
		t.Helper()
		var want []string
		for i := range platforms {
			want = append(want,
				fmt.Sprintf("kernel bump on queue %d, global size 64", 2*i+1),
				fmt.Sprintf("kernel bump on queue %d, global size 64", 2*i+2),
				fmt.Sprintf("copy ReadBuffer on queue %d, ", 2*i+1))
		}
		r.expect(t, func(s repro.Span) string {
			if !s.OnDevice() {
				return ""
			}
			return fmt.Sprintf("%s %s on %s, %s", s.Kind, s.Name, s.Lane, s.Detail)
		}, want...)
	}

	whole := p.trace(t, "exit", "")
	t.Run("leaves the program's results and its view of profiling as they were", func(t *testing.T) {
		if whole.output != string(untraced) || whole.ended != "exit status 0" {
			t.Errorf("ended with %s and printed\n%s", whole.ended, whole.output)
		}
	})
	t.Run("times commands by queue", func(t *testing.T) {
		expectAllWork(t, whole)
		launches := whole.named("clEnqueueNDRangeKernel")
		for i, kernel := range whole.named("bump") {
			if kernel.Start < launches[i].Start || kernel.End <= kernel.Start {
				t.Errorf("%+v does not follow its launch, %+v", kernel, launches[i])
			}
		}
		if whole.dropped != 0 {
			t.Errorf("dropped %d", whole.dropped)
		}
	})
	t.Run("names return codes, also those that the program did not ask for", func(t *testing.T) {
		whole.expect(t, failures, slices.Repeat([]string{
			"clCreateKernel CL_INVALID_KERNEL_NAME", "clGetEventProfilingInfo CL_PROFILING_INFO_NOT_AVAILABLE",
		}, platforms)...)
		whole.expect(t, unfinished)
	})
	t.Run("keeps everything from before a crash", func(t *testing.T) {
		r := p.trace(t, "crash", "")
		if !strings.Contains(r.ended, "aborted") {
			t.Errorf("ended with %s", r.ended)
		}
		expectAllWork(t, r)
	})
	t.Run("shows the call in which a program hangs", func(t *testing.T) {
		r := p.trace(t, "hang", "clWaitForEvents")
		r.expect(t, unfinished, "clWaitForEvents")
		expectAllWork(t, r)
	})
	t.Run("marks a fork in both processes, and repeats nothing", func(t *testing.T) {
		r := p.trace(t, "fork", "")
		forked := r.named("forked")
		child := forked[len(forked)-1]
		if child.Process == r.process || child.Detail != fmt.Sprint("from process ", r.process) ||
			child.Lane != fmt.Sprint("thread ", child.Process) {
			t.Errorf("the child of %d is marked as %+v", r.process, child)
		}
		exit := r.only(t, "exit")
		if exit.Process != r.process || exit.Detail != "status 0" || len(r.named("fork")) != len(forked) {
			t.Errorf("the parent's marks are %+v and %+v", r.named("fork"), exit)
		}
		expectAllWork(t, r)
	})
	t.Run("counts what a flood of calls drops, and keeps room for errors", func(t *testing.T) {
		r := p.trace(t, "flood", "")
		const calls = 1_500_001
		if kept := len(r.named("clGetPlatformIDs")); r.dropped == 0 || kept+r.dropped != calls {
			t.Errorf("kept %d and dropped %d of %d calls", kept, r.dropped, calls)
		}
		if last := r.only(t, "clRetainKernel"); last.Error != "CL_INVALID_KERNEL" {
			t.Errorf("the last call is %+v", last)
		}
	})
}
