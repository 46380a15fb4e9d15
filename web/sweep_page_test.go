package web

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

// finishSweep runs a sweep of sweepable over 1 and 4 to its end.
func (s *site) finishSweep(p *peer, reportID string) sweepJSON {
	started := startSweep(s.API, reportID, overN)
	for range 8 { // Each side runs four times.
		p.runOffered("n:4")
	}
	return s.sweep(started.ID, "30s")
}

func lacks(t *testing.T, reply testbed.Reply, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(reply.Body, text) {
			t.Errorf("the page has %q", text)
		}
	}
}

func TestTheSweepFormKeepsWhatItRefusesAndStartsOneSweep(t *testing.T) {
	s := newSite(t)
	report := s.Submit(sweepable)
	page, form := "/r/"+report.ID, "/r/"+report.ID+"/sweeps"
	s.Get(page).Want(http.StatusOK, "Which versions?")
	lacks(t, s.visitor.Get(page), "Which versions?")
	lacks(t, s.Get("/r/"+s.Submit(`run = "true"`).ID), "Which versions?")
	lacks(t, s.Get("/r/"+s.visitor.Submit(sweepable).ID), "Which versions?")
	s.Get(form).Want(http.StatusOK, `value="param:n" checked`, "Tries 1, 2, 4, 8.")

	s.Post(form, url.Values{"over": {"param:n"}, "values": {"1, <9>"}, "bisect": {"on"}}).
		Want(http.StatusBadRequest, `value="1, &lt;9&gt;"`, `name="bisect" checked`, `id="values-problem"`)
	s.Post(form, url.Values{"over": {"other"}, "package": {"pocl=5"}}).
		Want(http.StatusBadRequest, `value="other" checked`, `value="pocl=5"`, "Must be a name alone")
	s.Post(form, url.Values{"over": {"other"}}).Want(http.StatusBadRequest, "Name the package")

	for range 2 {
		reply := s.Post(form, url.Values{"over": {"param:n"}, "package": {"left over"}, "values": {" 4 1,2, "}})
		if to := reply.Want(http.StatusSeeOther).Header.Get("Location"); to != page {
			t.Errorf("the form leads to %s", to)
		}
	}
	sweeps := must(s.db.Sweeps(t.Context(), report.ID))
	if len(sweeps) != 1 || strings.Join(sweeps[0].Plan.Values, " ") != "1 2 4" {
		t.Fatalf("got %+v", sweeps)
	}
}

func TestAnAnswerReachesTheCachedPageThePostAndTheCardAndKeepsItsPlace(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(sweepable)
	p.runOffered("n:4")
	page := "/r/" + report.ID
	lacks(t, s.visitor.Get(page), `id="answer"`)
	plainCard := s.visitor.Get(page + "/card.png").Body

	done := s.finishSweep(p, report.ID)
	const answer = `>Broke at n = 4</h2>`
	compare := "/compare?a=" + done.Changes[0].FromRun + "&amp;b=" + done.Changes[0].ToRun
	s.visitor.Get(page).Want(http.StatusOK, answer, compare, "on “box”",
		`og:description" content="Broke at n = 4. Reproduced on`, "&amp;sweep="+done.ID)
	s.visitor.Get(strings.TrimPrefix(done.URL, s.URL)).Want(http.StatusOK, answer, compare, `content="`+done.URL+`"`)
	s.visitor.Get(page+"/share.md").Want(http.StatusOK, "**Broke at n = 4.**", "Tried with n `1` clean, `4` bug")
	if s.visitor.Get(page+"/card.png").Body == plainCard {
		t.Error("the card is still the one without the answer")
	}

	s.visitor.Get(html.UnescapeString(compare)).
		Want(http.StatusOK, "A ran <strong>n = 1</strong>, and B ran <strong>n = 4</strong>")

	point := s.Get(strings.TrimPrefix(done.Points[1].URL, s.URL))
	point.Want(http.StatusOK, "a sweep over n", `href="`+strings.TrimPrefix(done.URL, s.URL)+`"`, "Fork")
	lacks(t, point, "Which versions?", "Run again", "Run everywhere", "Watch", "Delete", "Add a control", "badge.svg")

	second := s.Post(page+"/sweeps", url.Values{"over": {"param:n"}}).Want(http.StatusSeeOther).Header.Get("Location")
	s.visitor.Get(page).Want(http.StatusOK, answer, "1 other sweep, 1 under way", second)
	s.Get(second).Want(http.StatusOK, "Which values of n?", "Cancel the sweep")
	lacks(t, s.visitor.Get(second), "Cancel the sweep")
	s.visitor.Post(second+"/cancel", nil).Want(http.StatusUnauthorized)
	for range 2 {
		s.Post(second+"/cancel", nil).Want(http.StatusSeeOther)
	}
	cancelled := s.visitor.Get(second)
	cancelled.Want(http.StatusOK, "Stopped before an answer", "cancelled it", "0 of ")
	lacks(t, cancelled, "Its sweep ended")
	s.visitor.Get(page).Want(http.StatusOK, answer, "Stopped before an answer")

	other := "/r/" + s.Submit(sweepable).ID
	for _, path := range []string{"/sweeps/", "/card.png?sweep="} {
		s.visitor.Do(http.MethodGet, other+path+done.ID, nil).Want(http.StatusNotFound, "another report")
	}
}
