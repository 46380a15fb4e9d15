package web

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/repro/wire"
)

func TestAFilteredSearchShowsTheRunThatPassedTheFilter(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	p.finish("boom")
	s.Post("/api/v1/reports/"+report.ID+"/runs", struct{}{}).Want(http.StatusCreated)
	clean := p.finish("fine")
	page := s.visitor.Get("/search?verdict=not-reproduced").Want(http.StatusOK, "Not reproduced", "/runs/"+clean)
	if strings.Contains(page.Body, "Reproduced") {
		t.Error("a search for clean runs shows one that reproduced the bug")
	}
}

func TestAPagePastTheResultsLeadsBackToThem(t *testing.T) {
	s := newSite(t)
	s.Submit(oneLine)
	for _, query := range []string{"page=99", "page=2&q=boom"} {
		s.visitor.Get("/search?"+query).Want(http.StatusOK, "The results end before page", "page=1")
	}
}

// failWith makes a report whose run ends so, after it has written the line to stderr and gone on to print another.
func (p *peer) failWith(symptom string, end repro.End, line string) string {
	report := p.site.Submit("run = './main'\nsymptom." + symptom)
	run, events := p.take("boom, and done")
	for _, e := range events {
		if e.End != nil {
			e.End.Exit, e.End.Signal, e.End.Hung = end.Exit, end.Signal, end.Hung
			e.End.LastErrors = []repro.Match{{Line: 1, Text: line}}
		}
	}
	p.report(run, events...)
	p.released(run)
	p.send(wire.FromAgent{Status: p.status("")})
	return report.ID
}

func (s *site) search(text string) (exact, near string) {
	exact, near, _ = strings.Cut(s.visitor.Get("/search?q="+url.QueryEscape(text)).Want(http.StatusOK).Body, `id="near"`)
	return exact, near
}

func TestAnErrorLineIsFoundWhateverDecidedItsRun(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	for symptom, end := range map[string]repro.End{
		"exit = 3": {Exit: 3}, "signal = 'SIGABRT'": {Signal: "SIGABRT"}, "hang = true": {Hung: true},
		"output = 'boom'": {},
	} {
		line := "cannot go on after " + strings.Fields(symptom)[0]
		id := p.failWith(symptom, end, line)
		if exact, _ := s.search(line); !strings.Contains(exact, id) {
			t.Errorf("%q is not found", line)
		}
	}
}

func TestALineWithTheReadersOwnAddressOrPrefixIsANearMatch(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	fail := func(line string) string { return p.failWith("exit = 1", repro.End{Exit: 1}, line) }
	const line = "CUDA error: an illegal memory access was encountered at 0x7f3a00001200"
	same := fail("main.cu:12: " + line)
	closer := fail("CUDA error: an illegal memory access was encountered at 0x5500")
	looser := fail("CUDA error: an illegal instruction was encountered")
	short := fail("Segfault at 0xdeadbeef")
	unrelated := fail("CUDA error: out of memory, with some more words that say how much was asked for")
	unapproved := s.visitor.Submit("about = '" + line + "'\nrun = 'x'").ID

	for _, c := range []struct{ text, exact, near string }{
		{text: line, exact: same, near: closer + " " + looser},
		{text: strings.Replace(line, "7f3a", "1234", 1), near: closer + " " + same + " " + looser},
		{text: "[rank3] 12:00:07 /home/me/train.cu(88): " + line, near: same + " " + closer + " " + looser},
		{text: "worker[31337]: Segfault at 0x10", near: short},
		{text: "segfault 0x10", near: short},
		{text: "an error of another kind"},
	} {
		exact, near := s.search(c.text)
		ids := regexp.MustCompile(strings.Join([]string{same, closer, looser, short, unrelated, unapproved}, "|"))
		gotExact, gotNear := strings.Join(ids.FindAllString(exact, -1), " "), strings.Join(ids.FindAllString(near, -1), " ")
		if gotExact != c.exact || gotNear != c.near || strings.Contains(exact, "a new bug?") != (c.exact+c.near == "") {
			t.Errorf("%q finds %q and then %q, want %q and then %q", c.text, gotExact, gotNear, c.exact, c.near)
		}
	}
	lacks(t, s.visitor.Get("/search?q=segfault+0x10&verdict=not-reproduced"), short)
}
