package web

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/web/internal/browsertest"
)

const squares = `title = "Squares grow too large"
run = 'echo "square=$((n * n))"'
repeat = 2
symptom.metrics = [{ pattern = 'square=(\d+)', above = 50 }]
params.n = { default = 10, min = 1, max = 16 }
`

func TestASweepGoesFromTheButtonToTheAnswerLive(t *testing.T) {
	testbed.NeedSandbox(t)
	member, visitor := browsertest.New(t), browsertest.New(t)
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("laptop", "--accept", "approved")
	report := server.Submit(squares)
	server.Await(report.Runs[0].ID)
	agent.Kill()
	server.WaitOnline(agent.AgentID, false)
	visitor.Open(report.URL) // The server now has the page without a sweep in its cache.

	member.Open(server.SignInLink())
	member.Open(report.URL)
	member.Click("#which-versions")
	member.WaitFor(`[value="param:n"]:checked`)
	member.CheckAccessibility()
	member.CheckNarrow()
	member.JavaScript(false)
	member.Click("main button.primary")
	member.WaitText("#answer", "Which values of n?")
	member.WaitText("#sweep", "Cancel the sweep")
	member.JavaScript(true)
	member.Open(report.URL)

	visitor.Open(report.URL)
	visitor.WaitText("#sweep-reason", "None is connected")
	if waiting := visitor.Count(`.point[data-status="waiting"]`); waiting != 5 || visitor.Count("#sweep form") > 0 {
		t.Errorf("a visitor sees %s", visitor.Text("#sweep"))
	}
	visitor.CheckAccessibility()
	browsertest.Eval[bool](visitor, `new MutationObserver(() => {
		window.filledIn ||= !!document.querySelector("#sweep:has(live-part) .point.good");
	}).observe(document.body, {subtree: true, childList: true}), true`)
	agent.Start()

	for _, b := range []*browsertest.Browser{member, visitor} {
		b.WaitText("#answer", "Broke at n = 8")
	}
	if !browsertest.Eval[bool](visitor, "window.filledIn === true") {
		t.Error("no point arrived while the sweep was under way")
	}
	if got := strings.Fields(visitor.Text(".points")); strings.Join(got, " ") != "1 clean 2 clean 4 clean 8 bug 16 bug" {
		t.Errorf("the points are %q", got)
	}
	visitor.WaitFor(`.sweep-chart [aria-label*="n = 8: 64, bug"][aria-label*="above 50"]`)
	visitor.CheckAccessibility()
	visitor.CheckNarrow()

	visitor.Click("#point-3")
	visitor.WaitText("h1", "(n = 8)")
	visitor.Click(".sweep-note a")
	visitor.WaitText("#changes", "Broke: 4 → 8")
	visitor.CheckAccessibility()
	visitor.CheckNarrow()
	visitor.Click(".compare-sides")
	visitor.WaitText("main", "square=16")
	visitor.WaitText("main", "square=64")
}
