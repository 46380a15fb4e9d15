package web

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/web/internal/browsertest"
)

// withOIDC starts a real provider on loopback, and has the site use it.
func withOIDC(t *testing.T) func(*Config) {
	testbed.Need(t, "node")
	if _, err := os.Stat(testbed.Path(t, "node_modules/oidc-provider")); err != nil {
		t.Skip("oidc-provider is not installed; run `npm ci`")
	}
	return func(c *Config) {
		node := testbed.NewProcess(t, "node", "testdata/oidc-provider.mjs", c.BaseURL+"/auth/oidc/callback").Start()
		node.WaitOutput("issuer http")
		issuer := regexp.MustCompile(`http://localhost:\d+`).FindString(node.Output())
		c.OIDC = Provider{Name: "the lab", URL: issuer, ClientID: "site", ClientSecret: "its secret"}
	}
}

func checkPage(b *browsertest.Browser, name string) {
	b.CheckAccessibility()
	b.CheckNarrow()
	if folder := os.Getenv("GPUREPRO_TEST_SCREENSHOTS"); folder != "" {
		b.Screenshot(filepath.Join(folder, name+".png"))
		b.Resize(380, 800)
		b.Screenshot(filepath.Join(folder, name+"-narrow.png"))
		b.Resize(1280, 900)
	}
}

const (
	oidcButton    = `form[action="/auth/oidc"] button`
	signOutButton = `form[action="/signout"] button`
	accountLink   = `nav a[href="/account"]`
)

func TestAnyoneSignsInThroughOpenIDConnect(t *testing.T) {
	b := browsertest.New(t)
	s := newSite(t, withOIDC(t))
	signIn := func(who, wantName string) {
		t.Helper()
		b.Click(`nav a[href^="/signin"]`)
		b.Click(oidcButton)
		b.Type("#who", who+"\r")
		if name := b.Text(accountLink); name != wantName {
			t.Fatalf("%s is called %q", who, name)
		}
	}
	signOut := func() {
		b.Open(s.URL + "/account")
		b.Click(signOutButton)
	}
	b.Open(s.URL + "/search?q=boom")
	signIn("1001:ada@example.org", "ada")
	if b.URL() != s.URL+"/search?q=boom" {
		t.Errorf("signing in led to %s", b.URL())
	}
	b.Open(s.URL + "/account")
	b.WaitText("main", "You are a contributor")
	checkPage(b, "contributor-account")

	// Everyone has the same e-mail address there. Only the subject tells them apart.
	signOut()
	signIn("1002:ada", "ada 2")
	signOut()
	signIn("1001:renamed", "ada")
	signOut()

	member, _ := s.invite("Grace")
	b.Click(`nav a[href^="/signin"]`)
	b.Type("#token", member.Token+"\r")
	b.Click(accountLink)
	b.Click(`form[action="/auth/oidc/link"] button`)
	b.Type("#who", "1003:gh\r")
	b.WaitText("main", "linked as gh")
	signOut()
	signIn("1003:gh", "Grace")
	b.WaitFor(`nav a[href="/review"]`)

	b.Open(s.URL + "/signin?next=/members")
	checkPage(b, "sign-in-with-provider")
	b.Type("#token", testbed.AdminToken+"\r")
	b.WaitText("main", "renamed at the lab")
	checkPage(b, "contributors")
}

func TestARefusedReplayedOrExpiredSignInGivesNoSession(t *testing.T) {
	b := browsertest.New(t)
	b.AllowError("status of 40")
	s := newSite(t, withOIDC(t))
	wantRefusal := func(words string) {
		t.Helper()
		b.WaitText("main .notice.error", words)
		if b.Count(accountLink) > 0 {
			t.Fatal("the browser is signed in")
		}
	}
	b.Open(s.URL + "/signin")
	b.Click(oidcButton)
	b.Click("#refuse")
	wantRefusal("cancelled or refused at the lab")
	checkPage(b, "sign-in-refused")

	b.Click(oidcButton)
	b.Type("#who", "late:Late\r")
	wantRefusal("The lab says that this sign-in has expired")

	// Another client begins a sign-in, and this browser is sent to finish it.
	begun := s.visitor.Post("/auth/oidc", url.Values{}).Want(http.StatusOK)
	b.Open(providersPage(begun))
	b.Type("#who", "1001:ada\r")
	wantRefusal("began in another browser")
	if made := must(s.db.Contributors(t.Context(), "", 9)); len(made) > 0 {
		t.Fatalf("failed sign-ins made %v", made)
	}

	callback, owner := strings.TrimPrefix(b.URL(), s.URL), s.withCookies(begun)
	s.withCookies(owner.Do(http.MethodGet, callback, nil).Want(http.StatusSeeOther)).Get("/account")
	owner.Do(http.MethodGet, callback, nil).Want(http.StatusBadRequest, "has expired or was used")
	b.Open(s.URL + callback)
	wantRefusal("was used already")
}

func TestTheServerWorksWhileItsProviderIsDown(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	s := newSite(t, func(c *Config) { c.OIDC = Provider{Name: "the lab", URL: down.URL, ClientID: "site"} })
	s.visitor.Get("/signin").Want(http.StatusOK, "Sign in with the lab")
	s.visitor.Post("/auth/oidc", nil).Want(http.StatusBadGateway, "tell this server&#39;s operator")
	s.visitor.Post("/auth/github", nil).Want(http.StatusNotFound)
}
