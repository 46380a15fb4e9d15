package views

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// longRecord has 16 MiB of output, with its symptom on line 131,073 of 262,145.
func longRecord(t testing.TB) *repro.Record {
	half := strings.Repeat(strings.Repeat("x", 63)+"\n", 1<<17)
	return scripted(t, findsBoom, reprotest.Prints(half+"boom\n"+half))
}

func renderedLog(t testing.TB, p ReportPage, query string) string {
	t.Helper()
	values, _ := url.ParseQuery(query)
	page, err := NewLogPage(p, values)
	if err != nil {
		t.Fatal(err)
	}
	return rendered(t, Log(page))
}

func TestALongLogMakesSmallPages(t *testing.T) {
	p := pageOf(longRecord(t))
	report, log, hits := rendered(t, Report(p)), renderedLog(t, p, "step=1&line=131073"), renderedLog(t, p, "q=XXX")
	wantText(t, report, "boom", "131,049 more lines in the full log")
	wantText(t, log, "boom", "Page 263 of 525")
	wantText(t, hits, "262,144 lines with “XXX” (showing 1 to 200)")
	wantLinksToLand(t, report)
	if len(report) > 50_000 || len(log) > 200_000 || len(hits) > 200_000 {
		t.Errorf("the pages have %d, %d and %d bytes", len(report), len(log), len(hits))
	}
}

func TestBinaryOutputAndAHugeLineHarmNothing(t *testing.T) {
	noise := make([]byte, 1<<20)
	rand.NewChaCha8([32]byte{}).Read(noise)
	p := pageOf(scripted(t, findsBoom,
		reprotest.Prints("boom"+strings.Repeat("y", 10_000_000)+"\n\x00\xff\n"+string(noise))))
	for _, page := range []string{rendered(t, Report(p)), renderedLog(t, p, "step=1")} {
		wantText(t, page, "boomyyy", "… 9.5 MiB more", `\x00\xff`)
		if len(page) > 1<<20 || !utf8.ValidString(page) || strings.ContainsAny(page, "\x00\x1b") {
			t.Errorf("a page of %d bytes is too large, or is not plain text", len(page))
		}
	}
}

func TestALogAddressThatLeadsNowhereSaysWhy(t *testing.T) {
	p := pageOf(scripted(t, findsBoom, nil))
	for query, want := range map[string]string{
		"step=2": "no step 2; this run has 1 step", "step=0": "step: must be", "line=x": "line: must be",
		"line=99999999999999999999": "line: must be", "q=" + strings.Repeat("a", 501): "longer than 500 bytes",
	} {
		values, _ := url.ParseQuery(query)
		var problem *repro.Problem
		if _, err := NewLogPage(p, values); !errors.As(err, &problem) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gave %v, want %q", query, err, want)
		}
	}
}

func TestAnEmptyLogAndAFruitlessSearchSaySo(t *testing.T) {
	wantText(t, renderedLog(t, pageOf(&repro.Record{Repro: reprotest.Load(t, findsBoom)}), ""), "No command has run.")
	wantText(t, renderedLog(t, pageOf(scripted(t, findsBoom, nil)), "q=a%2Bb"), "No stored line contains “a+b”.")
}

func BenchmarkPageOfA16MiBLog(b *testing.B) {
	p := pageOf(longRecord(b))
	for b.Loop() {
		renderedLog(b, p, "step=1&line=131073")
	}
}
