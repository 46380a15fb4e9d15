package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// inspect checks the page that a browser shows, and saves pictures of it if that is asked for.
func inspect(b *browsertest.Browser, name string) {
	b.CheckAccessibility()
	b.CheckNarrow()
	if folder := os.Getenv("GPUREPRO_TEST_SCREENSHOTS"); folder != "" {
		b.Resize(380, 800)
		b.Screenshot(filepath.Join(folder, name+"-narrow.png"))
		b.Resize(1280, 900)
		b.Screenshot(filepath.Join(folder, name+".png"))
	}
}

func TestASearchIsLiveAndCancellingKeepsItsBest(t *testing.T) {
	const hostile = "echo '<img src=x onerror=alert(1)>' $WORD\n"
	b := browsertest.New(t)
	s := newSite(t)
	p := s.connectWith("box", repro.Features()...)
	report := s.Submit(oneLine, "main.sh", strings.Repeat("echo more\n", 99)+hostile)
	p.finish("boom")
	b.Open(s.URL + "/signin")
	b.Type("#token", testbed.AdminToken+"\r")
	b.WaitFor(`a[href="/members"]`)
	b.Open(report.URL)
	b.Click("#shrink")
	b.WaitText("#search", "The original runs first")

	search := (&search{peer: p}).begin()
	cutTo := func(tried, more int) {
		text := strings.Repeat("echo more\n", more) + hostile
		search.progress(repro.ShrinkProgress{Tried: tried, Best: &repro.Cut{Edited: reprotest.Files("main.sh", text)}})
	}
	cutTo(4, 69)
	b.WaitText("#search", "70 of 100 lines left")
	b.WaitText("#best", "And 10 more lines")
	cutTo(17, 3)
	b.WaitText("#search", "17 candidates tried")
	b.WaitText("#best", "<img src=x")
	inspect(b, "shrink-live")

	b.Click(`form[action$="/cancel"] button`)
	b.WaitText("#search", "Shrunk from 100 to 4 lines")
	inspect(b, "shrink-cancelled")
	b.Click("#open-smaller")
	b.WaitText("#reason", "“box” is busy")
	b.WaitText("#cut", "−96")
	inspect(b, "shrink-smaller-waiting")
}
