package browsertest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

type console struct {
	mu      sync.Mutex
	allowed []string // guarded by mu
}

func watchConsole(ctx context.Context, t testing.TB) *console {
	c := &console{}
	ctx, stop := context.WithCancel(ctx)
	messages := chromedp.Console(ctx)
	var reader sync.WaitGroup
	reader.Go(func() {
		for message, err := range messages {
			// Cleanups may stop a server under an open page, and the test's context ends before any of them runs.
			if err != nil || t.Context().Err() != nil {
				return
			}
			// Reports go on asking for their version while a test stops its server.
			if strings.HasSuffix(message.URL, "/version") {
				continue
			}
			if (message.Type == "error" || message.Type == chromedp.ConsoleException) && !c.allows(message.Text) {
				t.Errorf("browser console: %s (%s)", message.Text, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		stop()
		reader.Wait()
	})
	return c
}

func (c *console) allows(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.allowed, func(part string) bool { return strings.Contains(text, part) })
}

// AllowError lets console errors that contain the text pass, such as "status of 400".
func (b *Browser) AllowError(text string) {
	b.console.mu.Lock()
	defer b.console.mu.Unlock()
	b.console.allowed = append(b.console.allowed, text)
}

// CheckAccessibility fails the test for each serious or critical finding of axe-core, in the light
// and the dark scheme. JavaScript must be on.
func (b *Browser) CheckAccessibility() {
	b.t.Helper()
	Eval[chromedp.Void](b, b.axeSource()+";0")
	for _, dark := range []bool{true, false} {
		b.Dark(dark)
		findings := Eval[[]string](b, `axe.run({resultTypes: ["violations"], preload: false})
			.then(({violations}) => violations
			.filter((v) => v.impact === "serious" || v.impact === "critical")
			.map((v) => v.id + ": " + v.nodes.slice(0, 3)
				.map((n) => n.html.slice(0, 200) + "\n" + n.failureSummary).join("\n")))`)
		for _, finding := range findings {
			b.t.Errorf("axe-core on %s (dark: %t): %s", b.URL(), dark, finding)
		}
	}
}

// axeSource looks upwards from the test's package for the module's node_modules.
func (b *Browser) axeSource() string {
	b.t.Helper()
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if source, err := os.ReadFile(filepath.Join(dir, "node_modules", "axe-core", "axe.min.js")); err == nil {
			return string(source)
		}
	}
	b.t.Skip("axe-core is not installed; run `npm ci`")
	return ""
}

// CheckNarrow fails the test if the page scrolls sideways in a window 380 pixels wide.
func (b *Browser) CheckNarrow() {
	b.t.Helper()
	size := Eval[[]int64](b, "[innerWidth, innerHeight]")
	b.Resize(380, 800)
	excess := Eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth")
	if excess > 0 {
		culprit := Eval[string](b, `[...document.querySelectorAll("main *")]
			.findLast((e) => !e.closest(".scroll, nav, svg") && e.getBoundingClientRect().right > innerWidth)
			?.outerHTML.slice(0, 200) ?? "text"`)
		b.t.Errorf("%s is %d pixels too wide for a phone, perhaps for %s", b.URL(), excess, culprit)
	}
	b.Resize(size[0], size[1])
}
