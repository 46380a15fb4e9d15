package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"gpurepro/internal/testbed"
)

// Who may use each route on things that belong to others: a visitor's report that awaits approval,
// and another member's agent. Each role has the rights of those before it.
var leastRoles = map[string]string{
	"POST /api/v1/uploads":                  "member",
	"POST /api/v1/reports/{report}/approve": "member",
	"POST /api/v1/reports/{report}/watch":   "member",
	"POST /api/v1/reports/{report}/runs":    "member",
	"POST /api/v1/reports/{report}/sweeps":  "member",
	"POST /api/v1/runs/{run}/cancel":        "member",
	"POST /api/v1/runs/{run}/shrink":        "member",
	"POST /api/v1/runs/{run}/diagnose":      "member",
	"POST /r/{report}/runs":                 "member",
	"POST /r/{report}/approve":              "member",
	"POST /r/{report}/watch":                "member",
	"GET /r/{report}/pick":                  "member",
	"POST /r/{report}/pick":                 "member",
	"POST /r/{report}/runs/{run}/cancel":    "member",
	"POST /r/{report}/runs/{run}/shrink":    "member",
	"POST /r/{report}/runs/{run}/diagnose":  "member",
	"GET /r/{report}/sweeps":                "member",
	"POST /r/{report}/sweeps":               "member",
	"POST /r/{report}/reject":               "member",
	"POST /api/v1/reports/{report}/reject":  "member",
	"GET /upload":                           "member",
	"POST /upload":                          "member",
	"GET /review":                           "member",
	"POST /auth/{provider}/unlink":          "member",

	"POST /api/v1/agents":                 "contributor",
	"POST /agents":                        "contributor",
	"GET /api/v1/account/reports":         "contributor",
	"GET /account/reports":                "contributor",
	"GET /account":                        "contributor",
	"POST /account":                       "contributor",
	"POST /account/tokens":                "contributor",
	"POST /account/tokens/{token}/revoke": "contributor",
	"POST /account/sessions/end":          "contributor",
	"POST /join/{link}/accept":            "contributor",
	"POST /auth/{provider}/link":          "contributor",

	"POST /api/v1/reports/{report}/forks/{fork}/confirm": "member",
	"POST /r/{report}/forks/{fork}/confirm":              "member",

	"DELETE /api/v1/reports/{report}":  "admin",
	"POST /r/{report}/delete":          "admin",
	"DELETE /api/v1/agents/{agent}":    "admin",
	"POST /agents/{agent}/revoke":      "admin",
	"POST /api/v1/invitations":         "admin",
	"GET /members":                     "admin",
	"POST /members/{member}/link":      "admin",
	"POST /members/{member}/remove":    "admin",
	"POST /members/{member}/promote":   "admin",
	"POST /invitations":                "admin",
	"POST /invitations/{token}/revoke": "admin",

	"POST /agents/{agent}":   "nobody",
	"GET /api/v1/agent-link": "nobody",
	"POST /signin":           "nobody",

	// No such sweep exists here. The tests of sweeps have these rights.
	"POST /api/v1/sweeps/{sweep}/cancel":     "visitor",
	"POST /r/{report}/sweeps/{sweep}/cancel": "visitor",

	"POST /api/v1/reports":   "visitor",
	"POST /presets/{preset}": "visitor",
	"POST /new":              "visitor",
	"POST /join/{link}":      "visitor",
	"POST /signin/{link}":    "visitor",
	"POST /auth/{provider}":  "visitor",
	"POST /signout":          "visitor",
}

func eachRoute(s *site, visit func(method, pattern string)) {
	_ = chi.Walk(s.server.routes(s.t.Context()),
		func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			visit(method, pattern)
			return nil
		})
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	s := newSite(t)
	member, memberBrowser := s.invite("Member")
	contributor, contributorBrowser := s.contributor("Contributor")
	ranks := map[string]int{"visitor": 0, "contributor": 1, "member": 2, "admin": 3, "nobody": 4}
	callers := []struct {
		name, role string
		api        testbed.API
	}{
		{"a visitor", "visitor", s.visitor},
		{"another report's author", "visitor", s.As(s.visitor.Submit(oneLine).ManageToken)},
		{"a stale cookie", "visitor", s.visitor.With("Cookie", sessionCookie+"=gpr_stale")},
		{"a contributor's token", "contributor", contributor},
		{"a contributor's browser", "contributor", contributorBrowser},
		{"a member's token", "member", member},
		{"a member's browser", "member", memberBrowser},
		{"the administrator", "admin", s.API},
	}
	owner, _ := s.invite("Owner")
	s.invite("Bystander")
	bystander := s.memberID("Bystander")
	eachRoute(s, func(method, pattern string) {
		least, listed := leastRoles[method+" "+pattern]
		if !listed && method != http.MethodGet {
			t.Errorf("%s %s is not in the table", method, pattern)
		}
		for _, c := range callers {
			if pattern == "/signout" && c.role != "visitor" || pattern == "/account/sessions/end" && c.api.Token != "" {
				continue // it would end a session that later routes need
			}
			report, agent := s.visitor.Submit(oneLine), ""
			if strings.Contains(pattern, "{agent}") {
				agent, _ = owner.Register("box")
			}
			path := strings.NewReplacer("{report}", report.ID, "{run}", report.Runs[0].ID, "{agent}", agent,
				"{member}", bystander, "{preset}", "opencl-init", "{program}", "gpurepro",
				"{token}", "none", "{link}", "none", "*", "repro.toml").Replace(pattern)
			reply := c.api.Do(method, path, nil)
			refused := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
			if refused != (ranks[c.role] < ranks[least]) || reply.Status >= 500 {
				t.Errorf("%s %s as %s: status %d", method, pattern, c.name, reply.Status)
			}
			if refused && s.Run(report.Runs[0].ID).State != report.Runs[0].State {
				t.Errorf("%s %s as %s was refused, but changed the run", method, pattern, c.name)
			}
			s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil)
		}
	})
}

func TestNoRouteTakesAChangeFromAnotherSiteOrAWrongToken(t *testing.T) {
	s := newSite(t)
	_, browser := s.invite("Member")
	_, agentToken := s.Register("box")
	eachRoute(s, func(method, pattern string) {
		path := strings.NewReplacer("{", "", "}", "").Replace(pattern)
		if method != http.MethodGet {
			browser.With("Sec-Fetch-Site", "cross-site").Do(method, path, nil).
				Want(http.StatusForbidden, "another site")
			browser.With("Origin", "https://elsewhere.example").Do(method, path, nil).
				Want(http.StatusForbidden, "another site")
			s.As(agentToken).Do(method, path, nil).Want(http.StatusUnauthorized, "token is unknown")
		}
	})
}

func TestAnAuthorCancelsAndDeletesWithTheManageToken(t *testing.T) {
	s := newSite(t)
	report := s.visitor.Submit(oneLine)
	author, run := s.As(report.ManageToken), report.Runs[0].ID
	if again := s.Report(report.ID); again.ManageToken != "" {
		t.Error("the manage token was shown twice")
	}
	author.Post("/api/v1/reports/"+report.ID+"/approve", nil).Want(http.StatusUnauthorized)
	author.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusOK, "Its author cancelled it")
	s.visitor.Get("/r/" + report.ID)

	author.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)

	for _, path := range []string{"", "/runs/" + run, "/card.png", "/badge.svg", "/share.md", "/bundle.tar.gz",
		"/files/repro.toml", "/version"} {
		s.visitor.Do(http.MethodGet, "/r/"+report.ID+path, nil).Want(http.StatusGone, "deleted by its author")
	}
	s.visitor.Do(http.MethodGet, "/api/v1/runs/"+run+"/log", nil).Want(http.StatusNotFound)
}

func TestAVisitorsBrowserManagesItsOwnReport(t *testing.T) {
	s := newSite(t)
	created := s.visitor.Post("/presets/opencl-init", url.Values{}).Want(http.StatusSeeOther)
	page, browser := created.Header.Get("Location"), s.withCookies(created)
	browser.Get(page).Want(http.StatusOK, page+"/delete")
	if strings.Contains(s.visitor.Get(page).Body, "/delete") {
		t.Error("a stranger is offered the delete button")
	}
	browser.Post(page+"/delete", nil).Want(http.StatusSeeOther)
	s.Do(http.MethodGet, page, nil).Want(http.StatusGone)
}

func TestAVisitorsCodeIsUnlistedAndWaitsUntilItsHashIsApproved(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.visitor.Submit(oneLine, "helper.sh", "echo '<the code>' # \u202e")
	listed := func() bool {
		lists := s.visitor.Get("/").Body + s.visitor.Get("/search").Body + s.visitor.Get("/search?q=boom").Body
		return strings.Contains(lists, report.ID)
	}
	s.WaitReason(report.Runs[0].ID, "Waiting for a member")
	s.Get("/review").Want(http.StatusOK, "&lt;the code&gt;", "⟨U+202E⟩", report.Hash)
	s.Post("/api/v1/reports/"+report.ID+"/runs", nil).Want(http.StatusConflict, "not been approved")
	s.Post("/r/"+report.ID+"/approve", url.Values{"hash": {"other"}}).Want(http.StatusConflict, "other code")
	approvedFirst := s.Submit(oneLine).Runs[0].ID
	if served := p.finish("boom"); served != approvedFirst || listed() {
		t.Fatalf("unapproved code was served or listed")
	}

	s.Post("/r/"+report.ID+"/approve", url.Values{"hash": {report.Hash}}).Want(http.StatusSeeOther)

	if served := p.finish("boom"); served != report.Runs[0].ID || !listed() {
		t.Errorf("approved code was not served or listed")
	}
}

func TestLinksWorkOnceAndRemovalEndsEverything(t *testing.T) {
	s := newSite(t)
	api, browser := s.invite("Member")
	agent, _ := api.Register("box")
	id := s.memberID("Member")

	link := "/signin/" + secretPattern.FindString(s.Post("/members/"+id+"/link", nil).Want(http.StatusCreated).Body)
	s.visitor.Do(http.MethodHead, link, nil).Want(http.StatusOK)
	signedIn := s.visitor.Do(http.MethodGet, link, nil).Want(http.StatusSeeOther)
	cookie := signedIn.Header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Lax") {
		t.Errorf("the cookie is %s", cookie)
	}
	s.visitor.Do(http.MethodGet, link, nil).Want(http.StatusNotFound, "has been used")
	second := s.withCookies(signedIn)
	second.Post("/signout", nil).Want(http.StatusSeeOther)
	second.Do(http.MethodGet, "/account", nil).Want(http.StatusUnauthorized)
	s.withCookies(s.visitor.Post("/signin", url.Values{"token": {" " + api.Token + "\n"}})).Get("/account").
		Want(http.StatusOK, "Member")

	invitation := "/join/" + secretPattern.FindString(s.Post("/invitations", url.Values{"name": {"someone"}}).Body)
	s.visitor.Post(invitation, url.Values{"name": {"MEMBER"}}).
		Want(http.StatusConflict, `value="MEMBER"`, "choose another name")
	s.visitor.Post(invitation, url.Values{"name": {"Someone"}}).Want(http.StatusSeeOther)
	s.visitor.Post(invitation, url.Values{"name": {"Someone else"}}).Want(http.StatusNotFound, "has been used")

	s.Post("/members/"+id+"/remove", nil).Want(http.StatusSeeOther)
	api.Do(http.MethodGet, "/account", nil).Want(http.StatusUnauthorized)
	browser.Do(http.MethodGet, "/account", nil).Want(http.StatusUnauthorized)
	s.Do(http.MethodGet, "/agents/"+agent, nil).Want(http.StatusNotFound)
	s.Post("/members/"+s.memberID("admin")+"/remove", nil).Want(http.StatusConflict, "cannot be removed")
}
