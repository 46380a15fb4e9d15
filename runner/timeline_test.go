package runner

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
	"gpurepro/repro/presets"
)

func withOpenCL(t *testing.T, r *Runner, job Job) Job {
	if lacks := must(r.Lacks(t.Context(), job)); len(lacks) > 0 {
		t.Skip("this machine lacks ", repro.DescribeNeeds(lacks))
	}
	return job
}

func TestTracedAttemptsComeLastAndShareTheRunsClock(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, withOpenCL(t, r, jobFor(must(presets.Named("opencl-init")).Repro)))
		got.wantVerdict(t, repro.Reproduced)
		first := slices.IndexFunc(got.Steps, func(s *repro.Step) bool { return s.Traced })
		if first != len(got.Steps)-2 || !got.last().Traced {
			t.Fatal(got.log())
		}
		step := got.Steps[first]
		if !slices.ContainsFunc(step.Spans, func(s repro.Span) bool {
			return s.Name == "clGetPlatformIDs" && s.Start > step.Began && s.End < step.Ended &&
				s.Process == step.Snapshots[0].Process
		}) {
			t.Errorf("from %s to %s, the spans are %+v", step.Began, step.Ended, step.Spans)
		}
	})
}

func TestAHangsTimelineEndsInTheCallThatNeverReturned(t *testing.T) {
	r := newRunner(t, Options{})
	got := record(t, r, withOpenCL(t, r, jobIn("gate-never-opens")))
	got.wantVerdict(t, repro.Reproduced)
	spans := got.Step(got.Result().Cases[0].Traced.Step).Spans
	if !slices.ContainsFunc(spans, func(s repro.Span) bool {
		return s.Name == "clFinish" && s.Unfinished && s.End > s.Start
	}) {
		t.Errorf("the spans are %+v", spans)
	}
}

func TestAHangWithNoSymptomTakesOneTimeout(t *testing.T) {
	r := newRunner(t, Options{})
	got := record(t, r, withOpenCL(t, r, jobOf("needs = ['opencl']\nrun = 'sleep 60'\ntimeout = '200ms'")))
	if len(got.Steps) != 1 || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "no timeline of default yet") {
		t.Errorf("the notes are %q, after\n%s", got.Notes, got.log())
	}
}

func TestSpansPastTheLimitAreCounted(t *testing.T) {
	r := newRunner(t, Options{})
	job := withOpenCL(t, r, jobOf("needs = ['opencl', 'lib:OpenCL']\nbuild = 'cc main.c -lOpenCL'\nrun = './a.out'",
		"main.c", `int clGetPlatformIDs(int, void *, int *);
		int main() { for (int i = 0, n; i < 20000; i++) clGetPlatformIDs(0, 0, &n); }`))
	job.Limits.Spans = 10000
	step := record(t, r, job).last()
	if kept := len(step.Spans); kept < 5000 || kept+step.End.DroppedSpans < 20000 {
		t.Errorf("%d spans were kept and %d dropped", kept, step.End.DroppedSpans)
	}
}

func TestMissingCUPTICostsNoVerdict(t *testing.T) {
	pretendGPUs(t)
	got := record(t, newRunner(t, Options{}), jobOf("needs = ['cuda']\nrun = 'exit 1'\nsymptom = { exit = 1 }"))
	got.wantVerdict(t, repro.Reproduced)
	if got.last().Traced {
		t.Skip("CUPTI is among the system's own libraries")
	}
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "CUPTI is not installed") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestRunningOutOfTimeWhileTracingCostsNoVerdict(t *testing.T) {
	r := newRunner(t, Options{})
	job := withOpenCL(t, r, jobOf(`needs = ['opencl']
		run = 'test -z "$GPUREPRO_RECORDS" || sleep 20; exit 1'
		symptom = { exit = 1 }`))
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	got := recordWhile(ctx, t, r, job, func(e repro.Event) {
		if e.Begin != nil && e.Begin.Traced {
			time.AfterFunc(50*time.Millisecond, func() { cancel(errRunTime) })
		}
	})
	got.wantVerdict(t, repro.Reproduced)
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "timeline is incomplete") {
		t.Errorf("the notes are %q", got.Notes)
	}
}
