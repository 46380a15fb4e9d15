package web

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

// invitation gives the path of a new one.
func (s *site) invitation() string {
	return "/join/" + secretPattern.FindString(s.Post("/invitations", url.Values{"name": {"someone"}}).Body)
}

var oncePattern = regexp.MustCompile(`name="once" value="(\w+)"`)

// filledIn is the first form on a page, with a name typed in.
func filledIn(page testbed.Reply, name string) url.Values {
	return url.Values{views.OnceFieldName: {oncePattern.FindStringSubmatch(page.Body)[1]}, "name": {name}}
}

func TestABrowserThatLeavesAnAccountCannotManageItsReports(t *testing.T) {
	s := newSite(t)
	api, browser := s.invite("Member")
	created := browser.Post("/presets/opencl-init", url.Values{}).Want(http.StatusSeeOther)
	if cookie := created.Header.Get("Set-Cookie"); cookie != "" {
		t.Errorf("a member's browser was given %s", cookie)
	}
	report := api.Submit(oneLine)
	fromRelease1 := s.visitor.With("Cookie", manageCookie+"="+report.ManageToken)
	fromRelease1.Post("/r/"+report.ID+"/delete", nil).Want(http.StatusUnauthorized)

	s.As(report.ManageToken).Get("/api/v1/reports/" + report.ID)
	s.Post("/members/"+s.memberID("Member")+"/remove", nil).Want(http.StatusSeeOther)
	s.As(report.ManageToken).Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusUnauthorized)
}

func TestSessionsAreListedAndEndWithTheirToken(t *testing.T) {
	s := newSite(t)
	api, first := s.invite("Member")
	id := s.memberID("Member")
	signIn := func(token string) testbed.API {
		firefox := s.visitor.With("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/1 Firefox/140.0")
		return s.withCookies(firefox.Post("/signin", url.Values{"token": {token}}).Want(http.StatusSeeOther))
	}
	wantOut := func(browser testbed.API) {
		t.Helper()
		browser.Post("/account/tokens", url.Values{"name": {"more"}}).Want(http.StatusUnauthorized)
	}
	second, third := signIn(api.Token), signIn(api.Token)
	first.Get("/account").Want(http.StatusOK, "Firefox on Linux", "this browser", "End all others")
	newest := "/account/tokens/" + must(s.db.Browsers(t.Context(), id, ""))[0].ID + "/revoke"
	s.Post(newest, nil) // it is not the administrator's
	third.Get("/account")
	first.Post(newest, nil).Want(http.StatusSeeOther)
	wantOut(third)
	first.Post("/account/sessions/end", nil).Want(http.StatusSeeOther)
	wantOut(second)

	fourth := signIn(api.Token)
	token := must(s.db.Tokens(t.Context(), store.APIToken, id))[0]
	first.Post("/account/tokens/"+token.ID+"/revoke", nil).Want(http.StatusSeeOther)
	wantOut(fourth)
	first.Get("/account")

	admin := signIn(testbed.AdminToken)
	restartWith := func(token string) {
		if err := s.db.FixToken(t.Context(), s.memberID("admin"), token); err != nil {
			t.Fatal(err)
		}
	}
	restartWith(testbed.AdminToken)
	admin.Get("/members")
	restartWith("another token")
	wantOut(admin)
}

func TestAnothersLinkAsksBeforeItSwapsTheAccount(t *testing.T) {
	s := newSite(t)
	_, browser := s.invite("Ada")
	s.invite("Grace")
	link := "/signin/" + secretPattern.FindString(s.Post("/members/"+s.memberID("Grace")+"/link", nil).Body)
	invitation := s.invitation()

	browser.Get(link).Want(http.StatusOK, "This link is for Grace", "Stay as Ada")
	browser.Get(invitation).Want(http.StatusOK, "signed in as <strong>Ada")
	browser.Post(invitation, url.Values{"name": {"New"}}).Want(http.StatusConflict, "signed in as <strong>Ada")
	browser.Get("/account").Want(http.StatusOK, `value="Ada"`)

	swapped := s.withCookies(browser.Post(link, nil).Want(http.StatusSeeOther))
	swapped.Get("/account").Want(http.StatusOK, `value="Grace"`)
	browser.Do(http.MethodGet, "/account", nil).Want(http.StatusUnauthorized)
	joined := swapped.Post(invitation, url.Values{"name": {"New"}, "switch": {"true"}}).Want(http.StatusSeeOther)
	s.withCookies(joined).Get("/account").Want(http.StatusOK, `value="New"`)
}

func TestSignOutWarnsOnlyWhenThereIsNoWayBack(t *testing.T) {
	s := newSite(t, withGitHub(t))
	warns := func(browser testbed.API) bool { return strings.Contains(browser.Get("/account").Body, "out anyway?") }
	_, withToken := s.invite("Ada")
	invited := s.withCookies(s.visitor.Post(s.invitation(), url.Values{"name": {"Grace"}}))
	if !warns(invited) || warns(withToken) || warns(s.signInWithGitHub("id=7&login=gh")) {
		t.Error("the wrong people are warned")
	}
}

func TestSignInReturnsOnlyToThisSitesOwnPages(t *testing.T) {
	s := newSite(t)
	s.visitor.Do(http.MethodGet, "/review?page=2", nil).Want(http.StatusUnauthorized, "next=%2Freview%3Fpage%3D2")
	s.visitor.With("Referer", s.URL+"/r/abc").Post("/r/abc/approve", nil).
		Want(http.StatusUnauthorized, `next=%2Fr%2Fabc"`)
	s.visitor.With("Referer", "https://elsewhere.example/agents").Get("/signin").
		Want(http.StatusOK, `name="next" value="/"`)
	leadsTo := func(next string) string {
		return s.visitor.Post("/signin", url.Values{"token": {testbed.AdminToken}, "next": {next}}).
			Want(http.StatusSeeOther).Header.Get("Location")
	}
	if got := leadsTo("/review?page=2"); got != "/review?page=2" {
		t.Errorf("signing in led to %s", got)
	}
	for _, next := range []string{
		"", "https://elsewhere.example", "//elsewhere.example", `/\elsewhere.example`, "/\t/elsewhere.example",
		"javascript:alert(1)", "review", "/signin/gpr_link", "/./join/gpr_link", "/a/../auth/oidc/callback",
	} {
		if got := leadsTo(next); got != "/" {
			t.Errorf("%q led to %s", next, got)
		}
	}
}

func TestAFormThatIsSentAgainActsOnce(t *testing.T) {
	s := newSite(t)
	invitation := s.invitation()
	form := filledIn(s.visitor.Get(invitation), "山田　太郎")
	s.visitor.Post(invitation, form).Want(http.StatusSeeOther)
	browser := s.withCookies(s.visitor.Post(invitation, form).Want(http.StatusSeeOther))
	browser.Post(invitation, form).Want(http.StatusSeeOther)
	browser.Get("/account").Want(http.StatusOK, "山田　太郎")

	for page, action := range map[string]string{"/account": "/account/tokens", "/agents": "/agents"} {
		form := filledIn(browser.Get(page), "twice")
		secret := func(sender testbed.API) string { return secretPattern.FindString(sender.Post(action, form).Body) }
		var secrets [4]string
		var clicks sync.WaitGroup
		for i := range secrets {
			clicks.Go(func() { secrets[i] = secret(browser) })
		}
		clicks.Wait()
		if first := secret(browser); first == "" || secrets != [4]string{first, first, first, first} {
			t.Errorf("%s gave %q", action, secrets)
		}
		if bytes.Contains(must(os.ReadFile(s.path+"-wal")), []byte(secrets[0])) {
			t.Errorf("the secret from %s is in the database", action)
		}
		if secret(s.API) == secrets[0] {
			t.Errorf("%s gave the secret to someone else", action)
		}
		form.Set("name", "changed")
		if secret(browser) == secrets[0] {
			t.Errorf("%s took a changed form for a repeat", action)
		}
	}
	tokens := must(s.db.Tokens(t.Context(), store.APIToken, s.memberID("山田　太郎")))
	if agents := must(s.db.Agents(t.Context())); len(tokens) != 2 || len(agents) != 3 {
		t.Errorf("there are %d tokens and %d agents", len(tokens), len(agents))
	}
}
