package web

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// oneLine is a repro whose bug case prints "boom", beside a control.
const oneLine = `title = "It goes boom"
run = "echo $WORD"
[symptom]
output = 'boom'
[[case]]
name = "bug"
role = "bug"
env = { WORD = "boom" }
[[case]]
name = "control"
role = "control"
env = { WORD = "fine" }
`

// A site is a server in the test's own process, with a real database and no agent. Its API is the administrator's.
type site struct {
	testbed.API
	t       testing.TB
	path    string // of the database
	server  *Server
	db      *store.Store
	visitor testbed.API
}

func newSite(t testing.TB, changes ...func(*Config)) *site {
	t.Helper()
	path := filepath.Join(t.TempDir(), store.FileName)
	db := must(store.Open(t.Context(), path))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := "http://" + listener.Addr().String()
	config := Config{
		BaseURL: address, Limits: repro.DefaultLimits(),
		Log:         slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		VisitorRuns: 1000, MaxWaiting: 1000, MaxConnections: 1000, MaxViewers: 100,
		Heartbeat: time.Second, LostAfter: time.Hour, Expiry: time.Hour,
		Downloads: map[string]string{"gpurepro": "openapi.json"},
	}
	for _, change := range changes {
		change(&config)
	}
	s := &site{API: testbed.NewAPI(t, address, testbed.AdminToken), t: t, path: path, server: New(db, config), db: db}
	s.visitor = s.As("")
	if err := db.FixToken(t.Context(), must(db.FirstAdmin(t.Context())).ID, testbed.AdminToken); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		db.Close()
	})
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var secretPattern = regexp.MustCompile(`gpr_[a-z0-9]+`)

// invite makes a member as people do, and returns their API and their browser's.
func (s *site) invite(name string) (api, browser testbed.API) {
	s.t.Helper()
	link := secretPattern.FindString(s.Post("/api/v1/invitations", map[string]string{"name": name}).
		Want(http.StatusCreated).Body)
	browser = s.withCookies(s.visitor.Post("/join/"+link, url.Values{"name": {name}}).Want(http.StatusSeeOther))
	token := secretPattern.FindString(browser.Post("/account/tokens", url.Values{"name": {"tests"}}).
		Want(http.StatusCreated).Body)
	return s.As(token), browser
}

// contributor makes the account that a first sign-in through a provider does, and returns its API and its browser's.
func (s *site) contributor(name string) (api, browser testbed.API) {
	s.t.Helper()
	session := must(s.db.SignIn(s.t.Context(), store.Identity{Issuer: "a provider", Subject: name, Name: name}))
	browser = s.visitor.With("Cookie", sessionCookie+"="+session)
	token := secretPattern.FindString(browser.Post("/account/tokens", url.Values{"name": {"tests"}}).
		Want(http.StatusCreated).Body)
	return s.As(token), browser
}

// withCookies is a browser that has received the reply.
func (s *site) withCookies(reply testbed.Reply) testbed.API {
	var cookies []string
	for _, line := range reply.Header.Values("Set-Cookie") {
		cookie, _, _ := strings.Cut(line, ";")
		cookies = append(cookies, cookie)
	}
	return s.visitor.With("Cookie", strings.Join(cookies, "; "))
}

func (s *site) memberID(name string) string {
	for _, m := range append(must(s.db.Members(s.t.Context())), must(s.db.Contributors(s.t.Context(), name, 9))...) {
		if m.Name == name {
			return m.ID
		}
	}
	s.t.Fatalf("no member is called %s", name)
	return ""
}
