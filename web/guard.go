package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/quota"
)

type callerKey struct{}

func callerOf(r *http.Request) actions.Caller {
	caller, _ := r.Context().Value(callerKey{}).(actions.Caller)
	return caller
}

// A guard stands before every handler. It refuses changes that come from other sites, finds out who
// the caller is, holds all but members to their quota, and responds to the handler's error.
type guard struct {
	store    *store.Store
	quota    *quota.Limiter
	failures failures
	origins  *http.CrossOriginProtection
}

func newGuard(db *store.Store, limiter *quota.Limiter, failures failures, baseURL string) *guard {
	origins := http.NewCrossOriginProtection()
	// A proxy may rewrite Host, so the public address is trusted too. An invalid one is just not trusted.
	_ = origins.AddTrustedOrigin(baseURL)
	return &guard{store: db, quota: limiter, failures: failures, origins: origins}
}

// forRole lets callers through who have at least the given role.
func (g *guard) forRole(least actions.Role, next handler) http.Handler {
	return g.wrap(g.identify, func(w http.ResponseWriter, r *http.Request) error {
		if err := callerOf(r).Require(least); err != nil {
			return err
		}
		return next(w, r)
	})
}

// forAgents is for a handler that checks an agent's token itself. Its caller counts as a visitor.
func (g *guard) forAgents(next handler) http.Handler {
	return g.wrap(func(*http.Request) (actions.Caller, error) { return actions.Caller{}, nil }, next)
}

func (g *guard) wrap(identify func(*http.Request) (actions.Caller, error), next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer skipBody(w, r, r.Body)
		var caller actions.Caller
		var err error
		if g.origins.Check(r) == nil {
			caller, err = identify(r)
		} else {
			err = refuse(http.StatusForbidden,
				"this request came from another site; reload the page here and try again")
		}
		limited := !caller.Is(actions.MemberRole)
		if limited {
			caller.ChargeVisitor = func() (string, error) { return g.quota.ChargeRun(w, r) }
		}
		r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller))
		if limited {
			metered, release := g.quota.Meter(w, r)
			defer release()
			w = metered
		}
		if err == nil {
			err = next(w, r)
		}
		if err != nil {
			g.failures.respond(w, r, err)
		}
	})
}

func (g *guard) identify(r *http.Request) (actions.Caller, error) {
	if r.Header.Get("Authorization") != "" {
		return g.identifyByToken(r.Context(), bearer(r))
	}
	return g.identifyByCookies(r)
}

// identifyByToken refuses an unknown token, since a script would otherwise go on as a visitor without noticing.
func (g *guard) identifyByToken(ctx context.Context, token string) (caller actions.Caller, err error) {
	caller.Member, err = g.store.MemberWithToken(ctx, token)
	if errors.Is(err, store.ErrNotFound) {
		caller.ManagedReport, err = g.store.ManagedReport(ctx, token)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = g.addRunToken(ctx, &caller, token)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = refuse(http.StatusUnauthorized, "the token is unknown or was revoked; "+
			"make an API token on your account page, and send it as Authorization: Bearer TOKEN")
	}
	return caller, err
}

// identifyByCookies ignores a stale cookie, whose owner is just signed out. A report that belongs to an
// account is managed only by signing in, though release 1 gave its browser a cookie too.
func (g *guard) identifyByCookies(r *http.Request) (caller actions.Caller, err error) {
	if cookie, missing := r.Cookie(sessionCookie); missing == nil {
		caller.Member, err = g.store.MemberWithToken(r.Context(), cookie.Value)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return caller, err
		}
	}
	if cookie, missing := r.Cookie(manageCookie); missing == nil {
		caller.ManagedReport, err = g.store.VisitorsReport(r.Context(), cookie.Value)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return caller, err
		}
	}
	if cookie, missing := r.Cookie(runsCookie); missing == nil {
		if err := g.addRunToken(r.Context(), &caller, cookie.Value); !errors.Is(err, store.ErrNotFound) {
			return caller, err
		}
	}
	return caller, nil
}

func (g *guard) addRunToken(ctx context.Context, caller *actions.Caller, token string) error {
	runs, err := g.store.ManagedRuns(ctx, token)
	if err == nil {
		caller.RunToken, caller.ManagedRuns = token, runs
	}
	return err
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
