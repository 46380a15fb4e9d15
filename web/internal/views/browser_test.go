package views

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

const unfoldAll = `document.querySelectorAll("details").forEach((part) => part.open = true) ?? true`

// showTimeline scrolls to the timeline, and waits until it can be zoomed.
func showTimeline(b *browsertest.Browser) {
	browsertest.Eval[bool](b, `void document.getElementById("timeline").scrollIntoView() ?? true`)
	b.WaitFor("trace-timeline[data-shown]")
}

func TestRecordedReportsAreLightAccessibleAndFitAPhone(t *testing.T) {
	b := browsertest.New(t)
	for _, name := range recordingNames {
		b.Open(serveStill(t, recordedPage(t, name)))
		showTimeline(b)
		loaded := browsertest.Eval[int](b,
			`[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
			.reduce((sum, entry) => sum + (entry.name.startsWith(location.origin) && entry.encodedBodySize || 1e9), 0)`)
		t.Logf("%s loads %d bytes", name, loaded)
		if loaded > 100_000 {
			t.Errorf("%s loads more than 100 KB, or loads from another host", name)
		}
		b.CheckAccessibility()
		browsertest.Eval[bool](b, unfoldAll)
		b.CheckNarrow()
	}
	address := serveStill(t, recordedPage(t, "stream-overlap-diagnosis"))
	for _, page := range []string{"", "/log?step=2", "/log?q=overlap"} {
		b.Open(address + page)
		b.CheckAccessibility()
		b.CheckNarrow()
	}
}

func TestAReportReadsWithoutJavaScript(t *testing.T) {
	b := browsertest.New(t)
	b.JavaScript(false)
	b.Open(serveStill(t, recordedPage(t, "stream-overlap")))
	wantText(t, b.Text("main"), "Reproduced", "pass 1: B+C 0.00", "lazy kernel loading",
		"Address space", "__global__ void A", "Compute capability")
	if b.Count(".lane svg.k-kernel") < 17 || b.Count(".series path") == 0 || b.Count("canvas") > 0 {
		t.Error("the timeline and the charts are not drawn as SVG")
	}
	idle := browsertest.Eval[int](b,
		`[...document.querySelectorAll("button[type=button]")].filter((e) => e.checkVisibility()).length`)
	if idle > 0 {
		t.Errorf("%d buttons are shown that can do nothing", idle)
	}
	b.Click(".case .clue")
	b.WaitText(".line:target", "first pass overlap=0.00")
	b.Type("[name=q]", "WARMED-UP\r")
	b.WaitText("#hits mark", "warmed-up")
	b.Click("#hits a.n")
	b.WaitText(".line:target", "warmed-up overlap=")
}

func TestASourceLineHasALinkAndTheMachineCanBeCopied(t *testing.T) {
	b := browsertest.New(t)
	address := serveStill(t, recordedPage(t, "device-memset"))
	b.Open(address + "#f2-l1")
	b.WaitUntil(`document.querySelector(":target").checkVisibility()`)
	b.Click("#f1-l5 a")
	b.WaitUntil(fmt.Sprintf("location.href === %q", address+"#f1-l5"))

	browsertest.Eval[bool](b, `!!(navigator.clipboard.writeText = async (text) => { window.copied = text })`)
	b.Click("#machine button")
	b.WaitUntil(`/^GPU: NVIDIA.*\n[^]*\nDriver: \d[^]*\nLibraries: .*libcuda\.so/.test(window.copied)`)
}

func TestAMemoryChartGivesTheFiguresUnderThePointer(t *testing.T) {
	record := scripted(t, findsBoom, reprotest.Prints("boom"))
	step := record.Steps[0]
	step.Snapshots = []repro.Snapshot{{Time: step.Began, VmRSS: 1 << 20},
		{Time: (step.Began + step.Ended) / 2, VmRSS: 7 << 20}, {Time: step.Ended, VmRSS: 7 << 20}}
	b := browsertest.New(t)
	b.Resize(1280, 2000)
	b.Open(serveStill(t, pageOf(record)))
	for share, want := range map[float64]string{0.25: "Resident: 1.0 MiB", 0.75: "Resident: 7.0 MiB"} {
		x, y := placeOf(b, ".series svg", share)
		browsertest.Run(b, chromedp.MouseEvent("mouseMoved", x, y))
		b.WaitText(".tip", want)
	}
}

func TestOtherPeoplesTextStaysText(t *testing.T) {
	const markup = `"><img src=x id=planted></title></svg><script>planted=1</script>`
	text := markup + strings.Repeat("W", 100)
	manifest := fmt.Sprintf("title = '%[1]s'\nabout = '%[1]s'\nrun = '%[1]s'\nenv = { A = '%[1]s' }\n"+
		"[symptom]\noutput = 'planted'\n[[case]]\nname = 'default'\nabout = '%[1]s'", text)
	record := scripted(t, manifest, reprotest.Prints(text), "main.c", text)
	record.Notes, record.Start.Machine = []string{text}, repro.Machine{GPU: text, Driver: text, OpenCL: []string{text}}
	step := record.Steps[0]
	step.End.Libraries = []string{text}
	step.Spans = []repro.Span{
		{Kind: repro.SpanKernel, Name: text, Detail: text, Lane: text, Start: step.Began, End: step.Began + 5000},
		{Kind: repro.SpanKind(text), Name: text, Error: text, Lane: "thread 1",
			Start: step.Began, End: step.Began + 5000},
	}
	fields := []repro.Field{{Name: text, Value: text}}
	step.Snapshots = []repro.Snapshot{{Name: text, VmRSS: 1, Detail: &repro.ProcessDetail{
		Status: fields, Mappings: []repro.Mapping{{Name: text, Size: 1}},
		Threads: []repro.Thread{{Name: text, State: text, WaitChannel: text}},
	}}}
	p := pageOf(record)
	p.Run.Agent, p.Run.Reporter = text, text

	b := browsertest.New(t)
	address := serveStill(t, p)
	check := func(selectors ...string) {
		t.Helper()
		browsertest.Eval[bool](b, unfoldAll)
		for _, selector := range selectors {
			b.WaitText(selector, markup)
		}
		b.CheckNarrow()
		if browsertest.Eval[bool](b, `"planted" in window`) {
			t.Errorf("markup took effect on %s", b.URL())
		}
	}
	b.Open(address)
	showTimeline(b)
	b.Type(".lanes", "n")
	check("h1", ".clue", "#log samp", ".remarks", ".tip", "#memory", "#f1-l1", "#machine")
	b.Open(address + "/log?q=%22%3E%3Cimg")
	check("h1", "#hits samp")
}

func TestAMatchLateInALongLineStaysInView(t *testing.T) {
	b := browsertest.New(t)
	record := scripted(t, findsBoom, reprotest.Prints("boom\n"+strings.Repeat("filler ", 3000)+"needle&co, and on"))
	b.Open(serveStill(t, pageOf(record)) + "/log?q=NEEDLE%26co")
	b.WaitText("#hits mark", "needle&co")
	b.Click("#hits a.n")
	b.WaitText(".line:target mark", "needle&co")
}

func TestAPostCanBeCopiedOnlyOnceItHasLoaded(t *testing.T) {
	const post = `[data-post$="github"] `
	b := browsertest.New(t)
	p := pageOf(scripted(t, findsBoom, reprotest.Prints("boom")))
	p.Share = ShareLinks(Links{Report: p.Report, Run: p.Run})
	b.AllowError("status of 404") // the card and the badge
	b.Open(serveStill(t, p))
	browsertest.Eval[bool](b, `!!(window.fetch = () => new Promise((resolve) => window.answer = resolve))`)
	for _, try := range []struct{ reply, text, button string }{
		{reply: `"Busy", {status: 429}`, text: "could not be fetched", button: "button:disabled"},
		{reply: `"The post"`, text: "The post", button: "button:enabled"},
	} {
		b.Click(post + "summary")
		b.WaitText(post+"code", "Loading")
		b.WaitFor(post + "button:disabled")
		browsertest.Eval[bool](b, `!answer(new Response(`+try.reply+`))`)
		b.WaitText(post+"code", try.text)
		b.WaitFor(post + try.button)
		b.Click(post + "summary")
	}
}
