package web

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// withGitHub has the site use a stand-in on loopback that follows GitHub's description of its web flow. Its
// authorize page takes who signs in as "id" and "login".
func withGitHub(t *testing.T) func(*Config) {
	var grants, users sync.Map // authorize queries, by code and by access token
	routes := http.NewServeMux()
	routes.HandleFunc("GET /login/oauth/authorize", func(w http.ResponseWriter, r *http.Request) {
		query, code := r.URL.Query(), rand.Text()
		if query.Get("client_id") != "app" || query.Get("code_challenge_method") != "S256" || query.Has("scope") {
			t.Errorf("the site asked for %v", query)
		}
		grants.Store(code, query)
		back := url.Values{"code": {code}, "state": query["state"]}
		http.Redirect(w, r, query.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	// GitHub answers with a form unless asked otherwise, and with status 200 even for an error.
	routes.HandleFunc("POST /login/oauth/access_token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
		stored, _ := grants.LoadAndDelete(r.FormValue("code"))
		grant, _ := stored.(url.Values)
		switch {
		case r.FormValue("client_id") != "app" || r.FormValue("client_secret") != "its secret":
			fmt.Fprint(w, "error=incorrect_client_credentials")
		case grant.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
			fmt.Fprint(w, "error=bad_verification_code")
		case grant.Get("redirect_uri") != r.FormValue("redirect_uri"):
			fmt.Fprint(w, "error=redirect_uri_mismatch")
		default:
			token := "gho_" + rand.Text()
			users.Store(token, grant)
			fmt.Fprint(w, "access_token="+token+"&scope=&token_type=bearer")
		}
	})
	routes.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, r *http.Request) {
		stored, _ := users.Load(bearer(r))
		if user, _ := stored.(url.Values); user.Has("id") {
			fmt.Fprintf(w, `{"login": %q, "id": %s, "name": null, "email": null}`, user.Get("login"), user.Get("id"))
		} else {
			http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
		}
	})
	standIn := httptest.NewServer(routes)
	t.Cleanup(standIn.Close)
	return func(c *Config) {
		c.GitHub = Provider{Name: "GitHub", URL: standIn.URL, ClientID: "app", ClientSecret: "its secret"}
	}
}

func providersPage(begun testbed.Reply) string {
	return strings.TrimPrefix(begun.Header.Get("Refresh"), "0; url=")
}

// atGitHub sends a form that leads to the stand-in, and returns the browser and the path that it comes back to.
func (s *site) atGitHub(browser testbed.API, form, user string) (_ testbed.API, callback string) {
	s.t.Helper()
	begun := browser.Post(form, url.Values{"next": {"/agents"}}).Want(http.StatusOK)
	back := testbed.NewAPI(s.t, providersPage(begun), "").Do(http.MethodGet, "&"+user, nil).Want(http.StatusFound)
	cookies := s.withCookies(begun).Header.Get("Cookie") + "; " + browser.Header.Get("Cookie")
	return s.visitor.With("Cookie", cookies), strings.TrimPrefix(back.Header.Get("Location"), s.URL)
}

func (s *site) throughGitHub(browser testbed.API, form, user string) testbed.Reply {
	s.t.Helper()
	browser, callback := s.atGitHub(browser, form, user)
	return browser.Do(http.MethodGet, callback, nil)
}

func (s *site) signInWithGitHub(user string) testbed.API {
	s.t.Helper()
	return s.withCookies(s.throughGitHub(s.visitor, "/auth/github", user).Want(http.StatusSeeOther))
}

func TestAGitHubAccountIsKnownByItsNumber(t *testing.T) {
	s := newSite(t, withGitHub(t))
	if next := s.throughGitHub(s.visitor, "/auth/github", "id=7&login=ada").Header.Get("Location"); next != "/agents" {
		t.Errorf("signing in led to %q", next)
	}
	s.signInWithGitHub("id=7&login=renamed").Get("/account").Want(http.StatusOK, `value="ada"`, "linked as renamed")
	s.signInWithGitHub("id=8&login=ada").Get("/account").Want(http.StatusOK, `value="ada 2"`)
	s.signInWithGitHub("id=9&login=admin").Do(http.MethodGet, "/members", nil).Want(http.StatusForbidden)
	s.throughGitHub(s.visitor, "/auth/github", "login=nobody").Want(http.StatusBadGateway)
}

func TestAGitHubCodeWorksOnceAndOnlyInTime(t *testing.T) {
	s := newSite(t, withGitHub(t))
	browser, callback := s.atGitHub(s.visitor, "/auth/github", "id=7&login=ada")

	name, value, _ := strings.Cut(strings.TrimRight(browser.Header.Get("Cookie"), "; "), "=")
	var pending pendingSignIn
	if err := json.Unmarshal(must(base64.RawURLEncoding.DecodeString(value)), &pending); err != nil {
		t.Fatal(err)
	}
	pending.Expires = pending.Expires.Add(-pendingLifetime - time.Second)
	late := s.visitor.With("Cookie", name+"="+base64.RawURLEncoding.EncodeToString(must(json.Marshal(pending))))
	late.Do(http.MethodGet, callback, nil).Want(http.StatusBadRequest, "This sign-in has expired")

	browser.Do(http.MethodGet, callback, nil).Want(http.StatusSeeOther)
	browser.Do(http.MethodGet, callback, nil).Want(http.StatusBadRequest, "GitHub says that this sign-in has expired")
}

func TestLinkingNeverTakesAnotherAccountsSignIn(t *testing.T) {
	s := newSite(t, withGitHub(t))
	_, member := s.invite("Grace")
	const user, link = "id=7&login=gh", "/auth/github/link"
	contributor := s.signInWithGitHub(user)
	s.throughGitHub(member, link, user).Want(http.StatusConflict, "belongs to the account “gh”")
	contributor.Post("/auth/github/unlink", nil).Want(http.StatusForbidden)

	s.Post("/members/"+s.memberID("gh")+"/remove", nil).Want(http.StatusSeeOther)
	s.throughGitHub(s.visitor, "/auth/github", user).Want(http.StatusGone, "removed this account")
	s.throughGitHub(s.signInWithGitHub("id=8&login=other"), link, user).Want(http.StatusGone)

	s.throughGitHub(member, link, user).Want(http.StatusSeeOther)
	s.signInWithGitHub(user).Get("/review")
	member.Post("/auth/github/unlink", nil).Want(http.StatusSeeOther)
	s.signInWithGitHub(user).Do(http.MethodGet, "/review", nil).Want(http.StatusForbidden)

	browser, callback := s.atGitHub(member, link, "id=9&login=next")
	member.Post("/signout", nil).Want(http.StatusSeeOther)
	browser.Do(http.MethodGet, callback, nil).Want(http.StatusConflict, "nothing was linked")
}

func TestAContributorBecomesAMemberByPromotionOrInvitation(t *testing.T) {
	s := newSite(t)
	promoted, _ := s.contributor("Ada")
	_, invited := s.contributor("Grace")
	if promoted.Submit(oneLine).Runs[0].State != repro.AwaitingApproval {
		t.Error("a contributor's code needs no approval")
	}
	if found := s.Get("/members?q=ADA").Body; !strings.Contains(found, "Ada") || strings.Contains(found, "Grace") {
		t.Error("the search for a contributor is wrong")
	}
	s.Post("/members/"+s.memberID("Ada")+"/promote", nil).Want(http.StatusSeeOther)
	if promoted.Submit(oneLine).Runs[0].State != repro.Queued {
		t.Error("a new member's code needs approval")
	}

	invitation := s.invitation()
	invited.Get(invitation).Want(http.StatusOK, "Become a member as Grace")
	invited.Post("/join/none/accept", nil).Want(http.StatusNotFound)
	invited.Post(invitation+"/accept", nil).Want(http.StatusSeeOther)
	invited.Get("/review")
	s.visitor.Do(http.MethodGet, invitation, nil).Want(http.StatusNotFound)
}

func TestAContributorHasAVisitorsRateLimit(t *testing.T) {
	s := newSite(t, func(c *Config) { c.VisitorRuns = 1 })
	contributor, _ := s.contributor("Ada")
	contributor.SubmitPreset("opencl-init")
	contributor.Post("/api/v1/reports", map[string]string{"preset": "opencl-init"}).Want(http.StatusTooManyRequests)
}
