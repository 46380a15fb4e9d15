package web

import (
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"gpurepro/docs"
	"gpurepro/web/internal/browsertest"
)

var manualLinks = regexp.MustCompile(`href="(/docs[^"]*|#[^"]*)"`)

func TestTheManualIsWholeAndEveryLinkToItLeadsSomewhere(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	p.finish("boom")
	contents := s.visitor.Get("/docs").Body
	pages := map[string]string{
		"/new": s.visitor.Get("/new").Want(http.StatusOK, "/docs/manifest").Body,
		"/r":   s.visitor.Get("/r/"+report.ID).Want(http.StatusOK, "/docs/manifest#").Body,
		"/404": s.visitor.Do(http.MethodGet, "/docs/nothing", nil).Want(http.StatusNotFound, `href="/docs"`).Body,
	}
	for _, file := range must(fs.Glob(docs.Files, "*.md")) {
		path := "/docs/" + strings.TrimSuffix(file, ".md")
		pages[path] = s.visitor.Get(path).Body
		if !strings.Contains(contents, `"`+path+`"`) {
			t.Errorf("the contents lack %s", file)
		}
		if strings.Contains(pages[path], "raw HTML omitted") {
			t.Errorf("%s has text that reads as HTML", file)
		}
	}
	for from, body := range pages {
		for _, link := range manualLinks.FindAllStringSubmatch(body, -1) {
			to, target := must(url.Parse(html.UnescapeString(link[1]))), body
			if to.Path != "" && pages[to.Path] == "" {
				target = s.visitor.Get(to.Path).Body
			} else if to.Path != "" {
				target = pages[to.Path]
			}
			inManual := to.Path != "" || strings.HasPrefix(from, "/docs")
			if inManual && to.Fragment != "" && !strings.Contains(target, `id="`+to.Fragment+`"`) {
				t.Errorf("%s links to %s, which has no such heading", from, to)
			}
		}
	}
}

func TestTheManualReadsOnAPhone(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.Open(s.URL + "/docs")
	examine(t, b, "contents")
	b.Click(`.contents a[href="/docs/manifest"]`)
	b.WaitText("article", "repro.toml")
	examine(t, b, "manifest")
}
