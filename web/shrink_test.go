package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

const longScript = "echo one\necho two\necho $WORD\necho three\n"

var shortScript = &repro.Cut{Edited: reprotest.Files("main.sh", "echo $WORD\n"), Deleted: []string{"notes.txt"}}

// A search is a shrink run that its peer has taken, and whose original has run.
type search struct {
	*peer
	original, shown, run string
	seq                  int64
}

// showBug has a peer that can shrink show the bug of a new report.
func (s *site) showBug() *search {
	p := s.connectWith("box", repro.Features()...)
	report := s.Submit(oneLine, "main.sh", longScript, "notes.txt", "unused\n")
	return &search{peer: p, original: report.ID, shown: p.finish("boom")}
}

func (s *search) begin(edits ...func([]repro.Event)) *search {
	run, events := s.take("boom")
	for _, edit := range edits {
		edit(events)
	}
	s.run, s.seq = run, int64(len(events)-1)
	s.report(run, events[:s.seq]...)
	s.acknowledged(run)
	return s
}

func (s *site) startSearch() *search {
	search := s.showBug()
	s.Shrink(search.shown, "")
	return search.begin()
}

func (s *search) add(e repro.Event) {
	s.seq++
	e.Seq = s.seq
	s.report(s.run, e)
}

func (s *search) progress(p repro.ShrinkProgress) {
	s.add(repro.Event{Shrink: &p})
	s.acknowledged(s.run)
}

// win ends the search with a confirmed result, and returns the smaller report's id.
func (s *search) win() string {
	s.progress(repro.ShrinkProgress{Tried: 9, Best: shortScript, Done: true, Confirmed: true})
	s.add(repro.Event{Finish: &repro.Finish{State: repro.Finished}})
	s.released(s.run)
	s.send(wire.FromAgent{Status: s.status("")})
	return s.site.Await(s.run).Shrink.Report
}

func TestASmallerReportRunsOnlyWhereItWasMadeUntilItIsApproved(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	s.connectWith("other", repro.Features()...)
	search.progress(repro.ShrinkProgress{Tried: 3, Lines: 1234, Best: shortScript})
	if got := *s.Run(search.run).Shrink; got.Lines != 1 || got.StartLines != 5 || got.Tried != 3 || got.Report != "" {
		t.Errorf("under way, the search has %+v", got)
	}
	s.visitor.Get("/r/"+search.original+"/runs/"+search.run).Want(http.StatusOK, "1 of 5 lines left", "The best so far")

	smaller := s.Report(search.win())
	s.visitor.Get("/r/"+search.original).Want(http.StatusOK, "/r/"+smaller.ID, "has 1 of these 5 lines")
	if smaller.ShrunkFrom != search.original || smaller.Parent != "" || search.finish("boom") != smaller.Runs[0].ID {
		t.Fatalf("the smaller report is %+v", smaller)
	}
	if page := s.visitor.Get("/r/" + search.original).Body; strings.Contains(page, "Queued") {
		t.Error("the original's page still has the smaller report waiting")
	}
	s.visitor.Get("/r/"+smaller.ID).Want(http.StatusOK, "/r/"+search.original, "1 of 2 files deleted", "unlisted",
		"<del><span>2</span><code>echo two")
	s.Get("/api/v1/reports/"+smaller.ID+"/source").Want(http.StatusOK, `echo $WORD\n"`)
	s.Get("/r/"+smaller.ID+"/share.md").Want(http.StatusOK, "cut from 5 lines to 1")
	s.Post("/api/v1/reports/"+smaller.ID+"/runs", nil).Want(http.StatusConflict, "approve")
	s.Post("/api/v1/runs/"+smaller.Runs[0].ID+"/shrink", nil).Want(http.StatusConflict, "approve")
	found := func() bool { return strings.Contains(s.Get("/search?verdict=reproduced").Body, smaller.ID) }
	if found() {
		t.Error("search lists a report that nobody has approved")
	}

	s.Post("/api/v1/reports/"+smaller.ID+"/approve", nil).Want(http.StatusOK)
	if !found() {
		t.Error("search does not know the verdict from before the approval")
	}
	s.Post("/api/v1/reports/"+smaller.ID+"/runs", nil).Want(http.StatusCreated)
}

func TestASearchThatIsCutShortKeepsTheBestSoFar(t *testing.T) {
	for state, end := range map[repro.State]func(*search){
		repro.Cancelled: func(s *search) { s.site.Post("/api/v1/runs/"+s.run+"/cancel", nil).Want(http.StatusOK) },
		repro.Lost:      func(s *search) { s.send(wire.FromAgent{Abandon: &wire.Abandon{Run: s.run, Lost: true}}) },
		repro.Errored: func(s *search) {
			forged := &repro.Cut{Edited: reprotest.Files("main.sh", "rm -r /\n")}
			s.add(repro.Event{Shrink: &repro.ShrinkProgress{Tried: 4, Best: forged}})
		},
		repro.Finished: func(s *search) {
			s.add(repro.Event{Finish: &repro.Finish{State: repro.Finished, Incomplete: true}})
		},
	} {
		s := newSite(t)
		search := s.startSearch()
		search.progress(repro.ShrinkProgress{Tried: 2, Best: shortScript})
		search.progress(repro.ShrinkProgress{Tried: 3})
		end(search)

		run := s.Await(search.run)
		s.Post("/api/v1/runs/"+run.ID+"/cancel", nil).Want(http.StatusConflict)
		made := must(s.db.SmallerReports(t.Context(), search.original))
		if run.State != state || run.Shrink.Confirmed || len(made) != 1 || made[0].Report.ID != run.Shrink.Report {
			t.Fatalf("want %s, got %+v with %d smaller reports", state, run, len(made))
		}
		if runs := s.Report(search.original).Runs; len(runs) != 2 {
			t.Errorf("%s: the original has %d runs", state, len(runs))
		}
		s.Get("/api/v1/reports/"+run.Shrink.Report+"/source").Want(http.StatusOK, `echo $WORD\n"`)
		s.Get("/r/"+search.original+"/runs/"+run.ID).Want(http.StatusOK, "Shrunk from 5 to 1 line", "cut short")
	}
}

func TestALostSearchThatFoundNothingIsTriedAgainForAsLong(t *testing.T) {
	s := newSite(t)
	search := s.showBug()
	s.Shrink(search.shown, "90s")
	search.begin().send(wire.FromAgent{Abandon: &wire.Abandon{Run: search.run, Lost: true}, Status: search.status("")})
	if offer := search.offer(); offer.Kind != repro.ShrinkRun || offer.ShrinkTime != 90*time.Second {
		t.Errorf("the retry is of the kind %q, for %s", offer.Kind, offer.ShrinkTime)
	}
}

func TestALostRunOfASmallerReportIsTriedAgainOnItsOwnMachineAlone(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	s.connectWith("other", repro.Features()...)
	smaller := search.win()
	lost, _ := search.take("boom")
	search.send(wire.FromAgent{Abandon: &wire.Abandon{Run: lost, Lost: true}})
	s.Await(lost)
	s.WaitReason(s.Report(smaller).Runs[1].ID, "“box” is busy")
}

func TestASearchAndItsResultKeepThePackagesThatShowedTheBug(t *testing.T) {
	s := newSite(t)
	p := s.withNumPy("box", "")
	report := s.Submit("packages = ['tool']\n"+oneLine, "main.sh", longScript, "notes.txt", "unused\n")
	p.finishOn("fine", lockedAt("1.0"))
	s.Post("/api/v1/reports/"+report.ID+"/runs", nil).Want(http.StatusCreated)
	s.Shrink(p.finishOn("boom", lockedAt("1.1")), "")
	wantLock := func() {
		t.Helper()
		offer := p.offer()
		if len(offer.Locks) != 1 || offer.Locks[0].Conda[0].Version != "1.1" {
			t.Errorf("a run of the kind %q was offered %+v", offer.Kind, offer.Locks)
		}
		p.unread = append(p.unread, wire.FromServer{Offer: &offer})
	}

	wantLock()
	(&search{peer: p}).begin(lockedAt("1.1")).win()
	wantLock()
}

func TestAnOrdinaryRunCannotReportASmallerRepro(t *testing.T) {
	s := newSite(t)
	search := s.showBug()
	s.Post("/api/v1/reports/"+search.original+"/runs", nil).Want(http.StatusCreated)
	search.begin().add(repro.Event{Shrink: &repro.ShrinkProgress{Best: shortScript}})
	if run := s.Await(search.run); run.Shrink != nil || !strings.Contains(run.Reason, "nobody asked for") {
		t.Errorf("got %+v", run)
	}
}

func TestWhatCannotBeShrunkSaysWhy(t *testing.T) {
	s := newSite(t)
	search := s.showBug()
	shrink := "/api/v1/runs/" + search.shown + "/shrink"
	for _, time := range []string{`"soon"`, `"-1m"`, `"0"`, `600`} {
		s.Post(shrink, `{"time": `+time+`}`).Want(http.StatusBadRequest, "time")
	}
	s.Post(shrink, `{"time": "16m"}`).Want(http.StatusBadRequest, "at most 15m")

	s.Submit(oneLine, "main.sh", longScript)
	s.Post("/api/v1/runs/"+search.finish("fine")+"/shrink", nil).Want(http.StatusConflict, "showed the bug")

	const timedAlone = "run = 'sh main.sh'\n[symptom]\nmetrics = [{ pattern = 'ms=(\\d+)', above = 5 }]"
	timed := s.Submit(timedAlone, "main.sh", "echo ms=9\n")
	s.Post("/api/v1/runs/"+search.finish("ms=9")+"/shrink", nil).Want(http.StatusConflict, "add a control")
	page := s.Get("/r/"+timed.ID).Want(http.StatusOK, "cannot be shrunk yet", "add=control")
	if strings.Contains(page.Body, `id="shrink"`) {
		t.Error("the page offers a search that would be refused")
	}
}

func TestAReportHasOneSearchAtATime(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	s.Post("/api/v1/runs/"+search.shown+"/shrink", nil).Want(http.StatusConflict, search.run)
	again := s.Post("/r/"+search.original+"/runs/"+search.shown+"/shrink", url.Values{}).Want(http.StatusSeeOther)
	if to := again.Header.Get("Location"); !strings.HasSuffix(to, search.run) {
		t.Errorf("a second press leads to %s", to)
	}
	s.Get("/r/"+search.original).Want(http.StatusOK, "is under way")
}

func TestOnlyAgentsThatKnowShrinkingAndTakeOwnCodeAreAskedTo(t *testing.T) {
	s := newSite(t)
	old := s.connect("old", plainMachine)
	s.Submit(oneLine, "main.sh", longScript)
	search := s.Shrink(old.finish("boom"), "")
	s.WaitReason(search, "lacks the feature “shrink”")

	careful := s.newPeer("careful", plainMachine)
	careful.hello.Features, careful.hello.Accept = repro.Features(), wire.AcceptPresets
	careful.greet()
	s.WaitReason(search, "accepts only presets, and so does not shrink")
}

func TestEitherReportOutlivesTheOther(t *testing.T) {
	for _, deleteOriginal := range []bool{true, false} {
		s := newSite(t)
		search := s.startSearch()
		smaller := search.win()
		search.finish("boom")
		gone, page := smaller, "/r/"+search.original+"/runs/"+search.run
		if deleteOriginal {
			gone, page = search.original, "/r/"+smaller
		}
		s.visitor.Get(page).Want(http.StatusOK, gone)
		s.Do(http.MethodDelete, "/api/v1/reports/"+gone, nil).Want(http.StatusNoContent)
		s.visitor.Get(page).Want(http.StatusOK, "has been deleted")
	}
}

func TestAnUploadedSearchMakesASmallerReportThatAwaitsApproval(t *testing.T) {
	s := newSite(t)
	code := reprotest.Load(t, oneLine, "main.sh", longScript, "notes.txt", "unused\n")
	script := reprotest.Script{Repro: code, Attempts: map[string][]reprotest.Attempt{"bug": reprotest.Prints("boom")}}
	events := script.Events()
	last := len(events) - 1
	events[last].Seq++
	found := repro.Event{Seq: int64(last + 1), Shrink: &repro.ShrinkProgress{Best: shortScript, Done: true}}
	saved := repro.Saved{Format: 2, Files: code.Files, Events: slices.Insert(events, last, found)}
	s.Post("/api/v1/uploads", saved).Want(http.StatusCreated, `"start_lines"`)

	waiting, _, err := s.db.OpenRuns(t.Context(), repro.AwaitingApproval, -1)
	if err != nil || !slices.ContainsFunc(waiting, func(e store.Entry) bool { return e.Report.ShrunkFrom != "" }) {
		t.Fatalf("awaiting approval: %+v, %v", waiting, err)
	}
	smaller := waiting[0]
	s.Get("/review").Want(http.StatusOK, smaller.Report.ID)
	s.Post("/api/v1/runs/"+smaller.Run.ID+"/cancel", nil).Want(http.StatusOK)
	s.Post("/api/v1/reports/"+smaller.Report.ID+"/approve", nil).Want(http.StatusConflict, "Its author cancelled")
	s.Get("/review").Want(http.StatusOK, "No code is waiting")
}

func TestASmallerReportRepeatsTheWarningOfItsSearch(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	search.progress(repro.ShrinkProgress{Tried: 9, Best: shortScript, Done: true, Reason: "See that <work> is there."})
	search.add(repro.Event{Finish: &repro.Finish{State: repro.Finished}})
	s.Get("/r/"+s.Await(search.run).Shrink.Report).Want(http.StatusOK, "See that &lt;work&gt; is there.")
}
