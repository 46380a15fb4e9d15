package timeline

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gpurepro/repro"
)

func span(kind repro.SpanKind, lane, name, detail string, start, end time.Duration) repro.Span {
	return repro.Span{Kind: kind, Lane: lane, Name: name, Detail: detail, Start: start, End: end}
}

func kernel(lane, name string, start, end time.Duration) repro.Span {
	return span(repro.SpanKernel, lane, name, "", start, end)
}

func call(name, detail string, start, end time.Duration) repro.Span {
	return span(repro.SpanCall, "thread 1", name, detail, start, end)
}

func recordOf(spans ...repro.Span) *repro.Record {
	step := &repro.Step{Number: 1, Spans: spans}
	step.Case = "bug"
	return &repro.Record{Repro: &repro.Repro{Cases: []repro.Case{{Name: "bug"}}}, Steps: []*repro.Step{step}}
}

func traceOf(spans ...repro.Span) *Trace { return Of(recordOf(spans...)).Traces()[0] }

func anySpans(t *rapid.T) []repro.Span {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) repro.Span {
		start := time.Duration(rapid.IntRange(0, 60).Draw(t, "start"))
		return kernel(rapid.SampledFrom([]string{"stream 1", "stream 2"}).Draw(t, "lane"), "k", start,
			start+time.Duration(rapid.IntRange(0, 30).Draw(t, "length")))
	}), 1, 20).Draw(t, "spans")
}

func TestOverlapAgreesWithCountingEachInstant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spans := anySpans(t)
		var busy, together time.Duration
		for at := range time.Duration(100) {
			running := slices.DeleteFunc(slices.Clone(spans),
				func(s repro.Span) bool { return at < s.Start || at >= s.End })
			busy, together = busy+time.Duration(min(len(running), 1)), together+time.Duration(min(len(running)/2, 1))
		}
		if o := traceOf(spans...).Overlap(); o.Busy != busy || o.Together != together {
			t.Fatalf("got %+v, want %d busy and %d together", o, busy, together)
		}
	})
}

func TestAHeldKernelIsPutDownToItsLoadAndNotToALaterCall(t *testing.T) {
	waits := traceOf(
		call("launch", "B", 0, 10), kernel("stream 1", "B", 10, 1000),
		call("launch", "C", 20, 40), span(repro.SpanDriver, "thread 1", "lazy kernel loading", "C", 25, 30),
		call("copy", "", 50, 2000), kernel("stream 2", "C", 1000, 2000),
		call("launch", "C", 2000, 2001), kernel("stream 2", "C", 2002, 3000),
		call("launch", "B", 2002, 2003), kernel("stream 1", "B", 2004, 3000),
	).Waits()
	if len(waits) != 1 || !waits[0].LoadedAtLaunch || !waits[0].OverlappedLater ||
		waits[0].Activity.Name != "lazy kernel loading" || waits[0].Length() != 980 {
		t.Errorf("got %+v", waits)
	}
}

func TestALateLaunchIsPutDownToWhatTheHostDidFirst(t *testing.T) {
	spans := []repro.Span{kernel("stream 1", "A", 0, 100), call("copy", "", 5, 900),
		call("launch", "B", 900, 910), kernel("stream 1", "B", 910, 1000)}
	waits := traceOf(spans...).Waits()
	if len(waits) != 1 || waits[0].LoadedAtLaunch || waits[0].Activity.Name != "copy" || waits[0].ActivityTime != 800 {
		t.Errorf("got %+v", waits)
	}
	spans = append(spans, span(repro.SpanDriver, "thread 1", "module loading", "", 200, 800))
	if waits := traceOf(spans...).Waits(); len(waits) != 1 || waits[0].Activity.Name != "module loading" {
		t.Errorf("with the driver's work inside the call, got %+v", waits)
	}
}

func TestAWaitWithNoVisibleReasonIsNotExplained(t *testing.T) {
	trace := traceOf(kernel("stream 1", "A", 0, 500), call("launch", "B", 1, 2),
		call("synchronize", "", 2, 1000), kernel("stream 2", "B", 500, 1000))
	if waits := trace.Waits(); len(waits) > 0 {
		t.Errorf("got %+v", waits)
	}
}

func TestTheCallThatInvalidatedACaptureIsAlwaysShown(t *testing.T) {
	first, again, other := call("a", "", 0, 1), call("a", "", 2, 3), call("b", "", 4, 5)
	guilty := call("cudaFree", "", 1010, 1020)
	first.Error, again.Error, other.Error, guilty.InvalidatedCapture = "x", "x", "y", true
	trace := traceOf(first, again, other, call("cudaStreamBeginCapture", "", 1000, 1005),
		guilty, kernel("stream 1", "k", 5000, 9000))
	failures, others := trace.Failures(1)
	if len(failures) != 2 || failures[0].Count != 2 || failures[1].Name != "cudaFree" || others != 1 {
		t.Errorf("got %+v and %d others", failures, others)
	}
	if trace.Focus != (Interval{Start: 1000, End: 1030}) {
		t.Errorf("the focus is %v", trace.Focus)
	}
}

func TestLanesHaveTheHostFirstAndNumbersInOrder(t *testing.T) {
	lanes, _ := traceOf(kernel("stream 13", "k", 0, 1), kernel("stream 7", "k", 0, 1),
		call("outer", "", 0, 9), call("inner", "", 1, 2)).Lanes()
	var names []string
	for _, lane := range lanes {
		names = append(names, lane.Name)
	}
	if !slices.Equal(names, []string{"thread 1", "stream 7", "stream 13"}) || lanes[0].Rows[1][0].Name != "inner" {
		t.Errorf("got %v", names)
	}
}

func TestACrowdIsDrawnAsFewBars(t *testing.T) {
	var row []*Span
	for at := range time.Duration(10_000) {
		row = append(row, &Span{Start: 10 * at, End: 10*at + 5, Label: &Label{}})
	}
	bars, count := Bars(row, Interval{Start: 0, End: 100_000}, 50), 0
	for _, bar := range bars {
		count += bar.Count
	}
	if len(bars) > 50 || count != len(row) {
		t.Errorf("%d bars stand for %d spans", len(bars), count)
	}
}

func TestImpossibleTimesStayInRange(t *testing.T) {
	trace := traceOf(kernel("a", "k", math.MinInt64, math.MaxInt64), kernel("b", "k", 50, -50))
	o, view := trace.Overlap(), View([]*Trace{trace})
	if o.Busy != maxLength || view.Length() <= maxLength || len(Ticks(view, 10)) > 10 {
		t.Errorf("got %+v in %v", o, view)
	}
}

func TestTheCompactFormHasEachSpanFromTheFocus(t *testing.T) {
	var written bytes.Buffer
	failed := call("launch", "k", 90, 95)
	failed.Error = "e"
	Of(recordOf(call("early", "", 10, 20), failed)).WriteCompact(&written)
	var got, want any
	json.Unmarshal(written.Bytes(), &got)
	json.Unmarshal([]byte(`{"texts": ["call", "early", "", "launch", "k", "returned e"],
		"traces": {"1": [[[0,10,0,1,2,2, 80,5,0,3,4,5]]]}}`), &want)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s", &written)
	}
}

// Perfetto's importer drops a slice that overlaps another on its track without nesting in it.
func TestAChromeTraceHasEverySpanNestedOnANamedTrack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spans := anySpans(t)
		var written bytes.Buffer
		Of(recordOf(spans...)).WriteChromeTrace(&written)
		var trace struct {
			TraceEvents []struct {
				Name, Ph string
				Ts, Dur  float64
				Pid, Tid int
			}
		}
		if err := json.Unmarshal(written.Bytes(), &trace); err != nil {
			t.Fatal(err)
		}
		tracks, count := map[[2]int][][2]float64{}, 0
		for _, e := range trace.TraceEvents {
			track := [2]int{e.Pid, e.Tid}
			if e.Ph == "M" && e.Name == "thread_name" {
				tracks[track] = [][2]float64{}
			}
			if e.Ph != "X" {
				continue
			}
			start, end := math.Round(e.Ts*1000), math.Round((e.Ts+e.Dur)*1000)
			if tracks[track] == nil || slices.ContainsFunc(tracks[track],
				func(s [2]float64) bool { return start < s[0] || start < s[1] && end > s[1] }) {
				t.Fatalf("%+v does not fit on its track, after %v", e, tracks[track])
			}
			tracks[track] = append(tracks[track], [2]float64{start, end})
			count++
		}
		if count != len(spans) {
			t.Fatalf("%d of %d spans were written", count, len(spans))
		}
	})
}

func TestACrowdShowsTheSpanThatMattersMost(t *testing.T) {
	failed := call("failed", "", 4, 5)
	failed.Error = "e"
	lanes, _ := traceOf(call("a", "", 0, 1), failed, call("b", "", 6, 7),
		span(repro.SpanCopy, "stream 1", "copy", "", 0, 1), kernel("stream 1", "k", 2, 3)).Lanes()
	for i, want := range []string{"failed", "k"} {
		bars := Bars(lanes[i].Rows[0], Interval{Start: 0, End: 100_000}, 50)
		if len(bars) != 1 || bars[0].Name != want {
			t.Errorf("%s is drawn as %+v", lanes[i].Name, bars)
		}
	}
}

func TestAChromeTraceCountsFromItsStepAndLeavesTheRecordAlone(t *testing.T) {
	record := recordOf(kernel("stream 1", "early", 0, 6000), kernel("stream 1", "k", 7000, 9500))
	record.Steps[0].Began = 5000
	var written bytes.Buffer
	Of(record).WriteChromeTrace(&written)
	if !bytes.Contains(written.Bytes(), []byte(`"ts":2.000,"dur":2.500`)) || record.Steps[0].Spans[0].Start != 0 {
		t.Errorf("got %s from %v", &written, record.Steps[0].Spans)
	}
}
