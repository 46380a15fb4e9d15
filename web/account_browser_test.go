package web

import (
	"testing"

	"github.com/chromedp/chromedp"

	"gpurepro/web/internal/browsertest"
)

func TestABrowserJoinsAndMakesATokenOnceWhateverItRepeats(t *testing.T) {
	b := browsertest.New(t)
	s := newSite(t)
	b.Open(s.URL + s.invitation())
	b.Type("#name", "Ada")
	// As with a double click, the first request reaches the server, and the browser drops its reply.
	browsertest.Eval[int](b, `fetch(location.href, {method: "POST", redirect: "manual", credentials: "omit",
		body: new URLSearchParams(new FormData(document.querySelector("main form")))}).then((r) => r.status)`)
	b.Click("main form button")
	b.Click(accountLink)
	b.WaitText("main .notice", "only with a new link")
	checkPage(b, "account-with-no-way-back")

	b.Type("#token-name", "scripts\r")
	token := b.Text(".copyable pre")
	browsertest.Run(b, chromedp.Reload())
	if again := b.Text(".copyable pre"); again != token {
		t.Errorf("a reload gave %s after %s", again, token)
	}

	b.Open(s.URL + s.invitation())
	checkPage(b, "join-while-signed-in")
	b.Open(s.URL + "/signin/" + secretPattern.FindString(s.Post("/members/"+s.memberID("admin")+"/link", nil).Body))
	checkPage(b, "switch-account")
	b.Click("main form button")
	b.WaitText(accountLink, "admin")
}
