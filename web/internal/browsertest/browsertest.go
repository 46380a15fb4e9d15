// Package browsertest drives a headless Chromium in tests. Every method ends the test on an error.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// stepTimeout bounds one action or wait. It is long, since only a failing test waits for all of it.
const stepTimeout = time.Minute

// A Browser is one tab of a browser with a profile of its own. Selectors are CSS.
type Browser struct {
	t       testing.TB
	ctx     context.Context
	console *console
}

// New starts a browser, 1280 pixels wide, and skips the test if none is installed. The test fails
// if a page throws, logs an error or breaks its content security policy.
func New(t testing.TB) *Browser {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	return openTab(allocator, t)
}

// NewTab opens another tab of the same browser.
func (b *Browser) NewTab() *Browser { return openTab(b.ctx, b.t) }

func openTab(parent context.Context, t testing.TB) *Browser {
	t.Helper()
	ctx, stop := chromedp.NewContext(parent)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	b := &Browser{t: t, ctx: ctx, console: watchConsole(ctx, t)}
	b.Resize(1280, 900)
	return b
}

func findChromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("chromium is not on the PATH")
	return ""
}

// Run performs any chromedp action, and returns its result.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("browser: %v", err)
	}
	return result
}

// Eval returns the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return Run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	Run(b, chromedp.Navigate(url))
}

// URL is the address that the tab shows.
func (b *Browser) URL() string {
	b.t.Helper()
	return Run(b, chromedp.Location())
}

// Click waits for an element and clicks it.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	b.WaitFor(selector)
	click := chromedp.Click(chromedp.CSS(selector))
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	if _, err := chromedp.Run(ctx, click); err != nil {
		Run(b, click) // A live page may have replaced the element just after it was found.
	}
}

// Type waits for an element and sends it keys.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.WaitFor(selector)
	Run(b, chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// Text waits for an element and returns its text as rendered, so without what is folded away.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	b.WaitFor(selector)
	return Eval[string](b, query(selector)+".innerText")
}

// Count is how many elements match now.
func (b *Browser) Count(selector string) int {
	b.t.Helper()
	return Eval[int](b, fmt.Sprintf("document.querySelectorAll(%s).length", quote(selector)))
}

// WaitFor waits until an element matches.
func (b *Browser) WaitFor(selector string) {
	b.t.Helper()
	b.WaitUntil(query(selector))
}

// WaitText waits until the first element that matches contains the text.
func (b *Browser) WaitText(selector, text string) {
	b.t.Helper()
	b.WaitUntil(fmt.Sprintf("%s?.textContent.includes(%s)", query(selector), quote(text)))
}

// WaitUntil waits until an expression is truthy, also across navigations.
func (b *Browser) WaitUntil(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	check := chromedp.Evaluate[bool]("document.readyState === 'complete' && !!(" + expression + ")")
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(ctx, check); holds {
			return
		}
	}
	b.t.Fatalf("never true: %s\nthe page says:\n%.2000s", expression, Eval[string](b, "document.body.innerText"))
}

// Resize sets the size of the window.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	Run(b, chromedp.EmulateViewport(width, height))
}

// Dark chooses the dark colour scheme, or the light one.
func (b *Browser) Dark(dark bool) {
	b.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	params := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, params); err != nil {
		b.t.Fatal(err)
	}
}

// JavaScript turns pages' own scripts on or off. Eval works either way.
func (b *Browser) JavaScript(on bool) {
	b.t.Helper()
	params := emulation.SetScriptExecutionDisabledParams{Value: !on}
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, params); err != nil {
		b.t.Fatal(err)
	}
}

// Screenshot writes the whole page to a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	if err := os.WriteFile(path, Run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
		b.t.Fatal(err)
	}
}

func query(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
