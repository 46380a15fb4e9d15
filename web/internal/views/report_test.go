package views

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

const findsBoom = "run = './main'\n[symptom]\noutput = 'boom'\n"

func TestEachRecordedReportExplainsItsBug(t *testing.T) {
	for name, phrases := range map[string][]string{
		"stream-overlap": {
			"first pass overlap=0.00", "The workarounds eager-loading and preload work.", "No help",
			"C waited for B after lazy kernel loading.", "Later on, the two did overlap.", "overlapping for",
		},
		"cusparse-capture": {"cudaFree invalidated the capture", "cudaLaunchKernel invalidated the capture"},
		"fork-blas": {"but not in fork-first", "failed with error=14",
			"In a forked child, cuda", "cudaErrorInitializationError"},
		"device-memset": {"are 0 instead of 0xFFFFFFFF", "all 5 ints are 0xFFFFFFFF"},
		"opencl-init": {"was only reserved", "[anonymous, reserved]",
			"smaps_rollup", "libnvidia-opencl.so"},
		"stream-overlap-diagnosis": {"The symptom vanished with CUDA_MODULE_LOADING=EAGER", "Vanished",
			"Broke otherwise", "compute-sanitizer memcheck"},
	} {
		t.Run(name, func(t *testing.T) {
			page := rendered(t, Report(recordedPage(t, name)))
			wantText(t, page, append(phrases, "Reproduced", "Reported by admin’s machine “lab”", "NVIDIA H")...)
			wantLinksToLand(t, page)
		})
	}
}

func wantLinksToLand(t *testing.T, page string) {
	t.Helper()
	for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1) {
		if n := strings.Count(page, ` id="`+link[1]+`"`); n != 1 {
			t.Errorf("#%s leads to %d elements", link[1], n)
		}
	}
}

func TestTheBugIsDrawnAboveItsWorkaround(t *testing.T) {
	traces := gatherEvidence(recordedPage(t, "fork-blas")).timeline.traces
	a, b := traces[0], traces[1]
	if a.caseName != "multiply-then-fork" || b.caseName != "fork-and-exec" || !b.unfolded || traces[2].unfolded {
		t.Errorf("got %s above %s", a.caseName, b.caseName)
	}
}

func TestDifferencesBetweenCasesAreMarked(t *testing.T) {
	for _, c := range [][3]string{
		{"./main skip 5", "./main call 5", "./main <mark>skip</mark> 5"},
		{"cc a.c", "cc -O2 a.c", "cc a.c <del>-O2</del>"},
		{"a <b", "a", "a <mark>&lt;b</mark>"},
		{"", "", "–"},
	} {
		if got := rendered(t, commandDifference(c[0], c[1])); got != c[2] {
			t.Errorf("%q against %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestAPageSaysHowFarItCanBeTrusted(t *testing.T) {
	end := repro.End{Stopped: "we ended it at the memory limit of 8 GiB", DroppedBytes: 3 << 20}
	p := pageOf(scripted(t, findsBoom, []reprotest.Attempt{{End: end}}))
	p.Run.Uploaded, p.Run.Prebuilt = true, true
	wantText(t, rendered(t, Report(p)), "Uploaded by admin", "no summary counts it", "built elsewhere", "not sandboxed",
		"memory limit of 8 GiB", "3.0 MiB of output is not stored")
	wantText(t, rendered(t, Report(pageOf(scripted(t, findsBoom,
		[]reprotest.Attempt{{End: repro.End{DroppedSpans: 1200}}})))), "lacks 1,200 events")
}

func TestARunThatNeverStartedGivesItsReason(t *testing.T) {
	for _, state := range []repro.State{repro.AwaitingApproval, repro.Queued, repro.Cancelled, repro.Lost} {
		p := pageOf(&repro.Record{Repro: reprotest.Load(t, findsBoom, "main.c", "int main;")})
		p.Run.Result = repro.Result{ID: "run", State: state, Reason: "No machine has a GPU."}
		page := rendered(t, Report(p))
		wantText(t, page, stateAppearances[state].label, "No machine has a GPU.", "int main;")
		wantLinksToLand(t, page)
		if strings.Contains(page, "<live-run") == state.Ended() {
			t.Errorf("the page of a run that is %s is live: %t", state, state.Ended())
		}
	}
}

func TestEveryPartOfARecordingRenders(t *testing.T) {
	saved := recording(t, "opencl-init")
	record := &repro.Record{Repro: recordedPage(t, "opencl-init").Record.Repro, Values: saved.Values}
	for _, e := range saved.Events[:len(saved.Events)-1] {
		if err := record.Add(e); err != nil {
			t.Fatal(err)
		}
		for _, state := range []repro.State{repro.Running, repro.Lost} {
			p := pageOf(record)
			p.Run.State = state
			page := rendered(t, Report(p))
			wantLinksToLand(t, page)
			if strings.Contains(page, "Reproduced") {
				t.Fatalf("a run that is %s after event %d has a verdict", state, e.Seq)
			}
		}
	}
}

func TestAFailedBuildShowsTheMessageAtItsLine(t *testing.T) {
	attempts := []reprotest.Attempt{{Output: "main.c:2:7: error: expected ';'\n1 error detected.", BuildFails: true}}
	page := rendered(t,
		Report(pageOf(scripted(t, "build = 'cc main.c'\n"+findsBoom, attempts, "main.c", "int a;\nint b\nint c;\n"))))
	_, fromLine, _ := strings.Cut(page, `id="f1-l2"`)
	untilNext, _, _ := strings.Cut(fromLine, `id="f1-l3"`)
	wantText(t, untilNext, "error: expected ';'")
	wantText(t, page, "main.c:2:7: error: expected", "main.c, line 2", "the build exited with status 1")
	wantLinksToLand(t, page)
}

func TestAHangShowsWhereEachThreadStood(t *testing.T) {
	record := scripted(t, "run = './main'\n[symptom]\nhang = true", []reprotest.Attempt{{End: repro.End{Hung: true}}})
	threads := []repro.Thread{{ID: 9, Name: "main", WaitChannel: "futex_wait"},
		{ID: 10, WaitChannel: "futex_wait"}, {ID: 11, State: "R (running)"}}
	record.Steps[0].Snapshots = []repro.Snapshot{{Process: 9, Name: "main",
		Detail: &repro.ProcessDetail{Threads: threads}}}
	wantText(t, rendered(t, Report(pageOf(record))), "2 threads waiting in futex_wait, 1 thread in state R (running)",
		"Threads of main pid 9")
}

func TestAnIntermittentBugIsKOfN(t *testing.T) {
	page := rendered(t,
		Report(pageOf(scripted(t, "repeat = 1000\n"+findsBoom, reprotest.Prints("fine", "fine", "fine", "boom")))))
	wantText(t, page, "Intermittent", "Symptom in 250 of 1000 attempts", "Full log of all 1000 steps")
	wantLinksToLand(t, page)
	if len(page) > 50_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestTimesHaveThreeDigits(t *testing.T) {
	for d, want := range map[time.Duration]string{7: "7 ns", 15_499: "15.5 µs", 999_999: "1 ms",
		-5_001_000: "-5 ms", 3 * time.Minute: "180 s"} {
		if got := strings.ReplaceAll(formatDuration(d), "\u00a0", " "); got != want {
			t.Errorf("%d is %q, want %q", d, got, want)
		}
	}
}

func TestMarkdownCannotActOnThePage(t *testing.T) {
	page := rendered(t,
		Markdown("# kernel<float> <script>x</script>\n[a](javascript:x) ![b](https://example.com/b.png)"))
	wantText(t, page, "kernel<float> <script>x</script>", "Image: b")
	if found := regexp.MustCompile(`<script|<img|<h1|javascript:`).FindString(page); found != "" {
		t.Errorf("%s is in %s", found, page)
	}
}

// busyRecord has a trace of count events, half of them kernels in four streams.
func busyRecord(t testing.TB, count int) *repro.Record {
	record := scripted(t, findsBoom, reprotest.Prints("boom"))
	step := record.Steps[0]
	for i := range count / 2 {
		name, at := fmt.Sprint("kernel", i%50), step.Began+time.Duration(i)*10*time.Microsecond
		step.Spans = append(step.Spans,
			repro.Span{Kind: repro.SpanCall, Name: "cudaLaunchKernel", Detail: name,
				Lane: "thread 1", Start: at, End: at + 4000},
			repro.Span{Kind: repro.SpanKernel, Name: name, Lane: fmt.Sprint("stream ", i%4),
				Start: at + 5000, End: at + 30_000})
	}
	return record
}

func BenchmarkReport(b *testing.B) {
	for name, p := range map[string]ReportPage{
		"preset":         recordedPage(b, "stream-overlap"),
		"100,000 events": pageOf(busyRecord(b, 100_000)),
		"16 MiB log":     pageOf(longRecord(b)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rendered(b, Report(p))
			}
		})
	}
}
