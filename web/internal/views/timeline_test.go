package views

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// shownView is the stretch of time that the canvases show, once they have been drawn again.
func shownView(b *browsertest.Browser) (start, length float64) {
	view := browsertest.Eval[[]float64](b, `new Promise((done) => requestAnimationFrame(() =>
		done(document.querySelector("trace-timeline").dataset.shown.split(" ").map(Number))))`)
	return view[0], view[1] - view[0]
}

// placeOf gives the point in the window at a share of an element's width, in its first row.
func placeOf(b *browsertest.Browser, selector string, share float64) (x, y float64) {
	at := browsertest.Eval[[]float64](b, fmt.Sprintf(`((box) => [box.left + %f * box.width, box.top + 9])(
		document.querySelector(%q).getBoundingClientRect())`, share, selector))
	return at[0], at[1]
}

func TestTheTimelineZoomsPansAndGivesDetails(t *testing.T) {
	b := browsertest.New(t)
	b.Open(serveStill(t, recordedPage(t, "stream-overlap")))
	showTimeline(b)
	start, length := shownView(b)

	// Kernel A begins at 0 and runs for 5 ms, in the first stream.
	x, y := placeOf(b, ".lane:nth-child(3) canvas", (2.5e6-start)/length)
	browsertest.Run(b, chromedp.MouseEvent("mouseMoved", x, y))
	b.WaitText(".tip", "A(Interval*")
	b.WaitText(".tip", "grid 8×1×1")

	b.Type(".lanes", "+")
	zoomedStart, zoomed := shownView(b)
	if zoomed < 0.49*length || zoomed > 0.51*length {
		t.Errorf("zooming in went from %.0f to %.0f ns", length, zoomed)
	}
	x, y = placeOf(b, ".lane canvas", 0.5)
	browsertest.Run(b, chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft))
	browsertest.Run(b, chromedp.MouseEvent("mouseMoved", x-100, y, chromedp.ButtonLeft))
	browsertest.Run(b, chromedp.MouseEvent("mouseReleased", x-100, y, chromedp.ButtonLeft))
	if dragged, _ := shownView(b); dragged <= zoomedStart {
		t.Errorf("dragging left went from %.0f to %.0f ns", zoomedStart, dragged)
	}
	b.WaitUntil(`new Set([...document.querySelectorAll(".trace[open] .axis")]
		.map((axis) => axis.textContent)).size === 1`)

	b.Click("[data-zoom=reset]")
	if gotStart, got := shownView(b); gotStart != start || got != length {
		t.Errorf("reset shows %.0f ns from %.0f", got, gotStart)
	}
	b.Click(".remarks .warn [data-show]")
	if _, got := shownView(b); got > length/2 {
		t.Errorf("a remark's place shows %.0f ns", got)
	}
	b.Type(".lanes", "nnp")
	b.WaitText("trace-timeline [role=status]", ", at ")
}

func TestATimelineOf100000EventsReachesEachOne(t *testing.T) {
	p := pageOf(busyRecord(t, 100_000))
	if size := len(rendered(t, Report(p))); size > 200_000 {
		t.Errorf("the page has %d bytes", size)
	}
	b := browsertest.New(t)
	b.Open(serveStill(t, p))
	showTimeline(b)
	b.Type(".lanes", "++++++++++++nn")
	b.WaitUntil(`/^(kernel\d+|cudaLaunchKernel) · .* at 2(49|50)[.\d]*.ms/
		.test(document.querySelector("trace-timeline [role=status]").textContent)`)
}

func TestATraceTooLargeToZoomPointsToPerfetto(t *testing.T) {
	wantText(t, rendered(t, Report(pageOf(busyRecord(t, 250_002)))), "too many events to zoom here", "Open in Perfetto")
}

// The stand-in for Perfetto's tab follows its documented protocol: it answers PING with PONG.
func TestTheTraceIsHandedToPerfettoOnceItAnswers(t *testing.T) {
	b := browsertest.New(t)
	b.Open(serveStill(t, recordedPage(t, "cusparse-capture")))
	browsertest.Eval[bool](b, `!!(window.open = (origin) => ({ postMessage(message, target) {
		if (message === "PING") dispatchEvent(new MessageEvent("message", { origin, data: "PONG" }));
		else window.handed = target + " " + new TextDecoder().decode(message.perfetto.buffer);
	} }))`)
	b.Click("[data-perfetto]")
	b.WaitUntil(`window.handed?.startsWith('https://ui.perfetto.dev {"displayTimeUnit"') &&
		handed.includes("invalidated_capture")`)
}

// BenchmarkTimelineFrame reports the script's time to draw 100,000 events, while zooming in and out.
func BenchmarkTimelineFrame(b *testing.B) {
	browser := browsertest.New(b)
	browser.Open(serveStill(b, pageOf(busyRecord(b, 100_000))))
	showTimeline(browser)
	total, frames := 0.0, 0.0
	for b.Loop() {
		for _, key := range "++++++++--------" {
			total += browsertest.Eval[float64](browser, fmt.Sprintf(`new Promise((done) => {
				let began;
				requestAnimationFrame(() => began = performance.now());
				document.querySelector(".lanes").dispatchEvent(new KeyboardEvent("keydown", { key: "%c" }));
				requestAnimationFrame(() => done(performance.now() - began));
			})`, key))
			frames++
		}
	}
	b.ReportMetric(total/frames, "ms/frame")
}

func TestNeitherTheTracersFailureNorAnErrorOfTheControlExplainsTheBug(t *testing.T) {
	for want, span := range map[string]repro.Span{
		"This trace is incomplete: API calls are not traced (BUSY).": {Kind: repro.SpanMark,
			Name: "API calls are not traced", Error: "BUSY"},
		"cudaStreamQuery returned cudaErrorNotReady.": {Kind: repro.SpanCall,
			Name: "cudaStreamQuery", Error: "cudaErrorNotReady"},
	} {
		p := recordedPage(t, "device-memset")
		for _, step := range p.Record.Steps {
			span.Start, span.End, span.Lane = step.Began, step.Began, "thread 1"
			if len(step.Spans) > 0 {
				step.Spans = append(step.Spans, span)
			}
		}
		wantText(t, rendered(t, Report(p)), want)
		if e := gatherEvidence(p); e.timeline.explains() || len(e.hints(e.result.Cases[0])) > 0 {
			t.Errorf("the bug is explained by: %s", e.timeline.traces[0].keyPoint)
		}
	}
}
