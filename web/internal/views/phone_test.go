package views

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/browsertest"
)

func openOnPhone(t *testing.T, p ReportPage, selector string) *browsertest.Browser {
	b := browsertest.New(t)
	b.Phone()
	b.Open(serveStill(t, p))
	browsertest.Eval[bool](b, fmt.Sprintf(`!document.querySelector(%q).scrollIntoView()`, selector))
	waitForFrame(b)
	return b
}

func waitForFrame(b *browsertest.Browser) {
	browsertest.Eval[bool](b, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

func photograph(t *testing.T, b *browsertest.Browser, name string) {
	if folder := os.Getenv("GPUREPRO_TEST_SCREENSHOTS"); folder != "" {
		picture := browsertest.Run(b, chromedp.CaptureScreenshot())
		if err := os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnAPhoneATapReadsOutAMemoryChartUntilTheNextTap(t *testing.T) {
	b := openOnPhone(t, recordedPage(t, "opencl-init"), "memory-chart")
	x, y := placeOf(b, ".series svg", 0.8)
	b.Touch(browsertest.Fingers{{x, y}})
	waitForFrame(b)
	b.WaitText(".tip:not([hidden])", "Resident:")
	photograph(t, b, "phone-memory")
	tapped := b.Text(".tip")
	b.Touch(browsertest.Fingers{{x, y}}, browsertest.Fingers{{x - 40, y}}, browsertest.Fingers{{x - 80, y}})
	b.WaitUntil(fmt.Sprintf(`document.querySelector(".tip:not([hidden])").innerText !== %q`, tapped))
	b.Touch(browsertest.Fingers{{4, y}})
	b.WaitUntil(`document.querySelector(".tip").hidden && !document.querySelector(".crosshair")`)
}

func TestOnAPhoneTheTimelineZoomsByAPinchAndKeepsItsLabelsApart(t *testing.T) {
	b := openOnPhone(t, recordedPage(t, "stream-overlap"), "#timeline")
	showTimeline(b)
	waitForFrame(b)
	photograph(t, b, "phone-timeline")
	_, whole := shownView(b)
	x, y := placeOf(b, ".lane canvas", 0.5)
	spread := func(by float64) browsertest.Fingers { return browsertest.Fingers{{x - by, y}, {x + by, y}} }
	b.Touch(spread(20), spread(40), spread(60), spread(80))
	waitForFrame(b)
	if _, length := shownView(b); length > whole/2 {
		t.Errorf("a pinch to four times the size took the view from %g to %g ns", whole, length)
	}
	for i := range 18 {
		browsertest.Eval[bool](b, `!document.querySelector("[data-zoom=in]").click()`)
		waitForFrame(b)
		if i == 8 {
			photograph(t, b, "phone-timeline-zoomed")
		}
		fault := browsertest.Eval[string](b, `((axis) => {
			const labels = [...axis.querySelectorAll("text")].filter((label) => label.getBoundingClientRect().width);
			const edges = [...labels, axis].map((label) => label.getBoundingClientRect());
			const apart = labels.every((_, i) => edges[i].right <= edges[i + 1][i + 1 < labels.length ? "left" : "right"]);
			return labels.length > 0 && apart ? "" : "labels: " + labels.map((label) => label.textContent);
		})(document.querySelector(".lanes .axis"))`)
		if fault != "" {
			t.Errorf("after zooming in %d times, %s", i+1, fault)
		}
	}
}

func TestOnAPhoneTheMatrixShowsEveryCellWhole(t *testing.T) {
	p := recordedPage(t, "fork-blas")
	other := p.Run
	other.ID, other.Verdict, other.Machine = "other", repro.NotReproduced, &repro.Machine{GPU: "Another card"}
	other.Warnings = []string{"The program ended before the first sample was taken, so its peak is not known."}
	p.Standings = []store.Run{p.Run, other}
	b := openOnPhone(t, p, "#configurations")
	photograph(t, b, "phone-matrix")
	cut := browsertest.Eval[[]string](b, `[...document.querySelectorAll("#matrix tbody :is(th, td), #matrix tbody td *")]
		.filter((cell) => cell.getBoundingClientRect().right > innerWidth).map((cell) => cell.textContent)`)
	if len(cut) > 0 {
		t.Errorf("cut off: %q", cut)
	}
	wantText(t, b.Text("#matrix tbody tr"), "multiply-then-fork", "workaround")
	b.CheckAccessibility()
}
