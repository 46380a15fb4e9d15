package web

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/static"
	"gpurepro/web/internal/actions"
)

// A handler that returns an error has written nothing, and leaves the response to failures.respond.
type handler func(http.ResponseWriter, *http.Request) error

// routes names the least role for each address. It turns a caller away before their body is read;
// an action then checks the rights that depend on the report or agent.
func (s *Server) routes(running context.Context) *chi.Mux {
	const visitor, contributor = actions.VisitorRole, actions.ContributorRole
	const member, admin = actions.MemberRole, actions.AdminRole
	h, limits := s.newHandlers(running), s.config.Limits
	replies := h.replies
	router := chi.NewRouter()
	router.Use(s.quota.FindAddress, observe(s.metrics, s.config.Log), secure)
	router.Use(middleware.StripSlashes, middleware.GetHead, compress, countingReviews(s.store))
	route := func(pattern string, least actions.Role, next handler) {
		router.Handle(pattern, h.guard.forRole(least, next))
	}
	creates := func(next handler) handler { return idempotent(replies, smallBody, next) }
	createsFromFiles := func(limit repro.Size, next handler) handler {
		return s.loader.receiving(limit, idempotent(replies, limit, next))
	}

	route("GET /healthz", visitor, health(s.store))
	route("GET /metrics", visitor, s.metrics.serve)
	router.Handle("GET "+wire.Path, h.guard.forAgents(h.agents.link))

	route("GET /api/v1/openapi.json", visitor, openAPI)
	route("GET /api/v1/presets", visitor, apiPresets)
	route("POST /api/v1/reports", visitor, createsFromFiles(maxReportBody(limits), h.api.createReport))
	route("POST /api/v1/uploads", member, createsFromFiles(maxUploadBody(limits), h.api.upload))
	route("GET /api/v1/reports/{report}", visitor, s.loader.queued(h.api.report))
	route("DELETE /api/v1/reports/{report}", visitor, noContent(h.buttons.deleteReport))
	route("GET /api/v1/reports/{report}/source", visitor, s.loader.queued(h.api.source))
	route("GET /api/v1/reports/{report}/lock", visitor, s.loader.queued(h.reports.reportsLocks))
	route("GET /api/v1/reports/{report}/runs", visitor, s.loader.queued(h.api.runs))
	route("POST /api/v1/reports/{report}/runs", visitor, creates(h.api.rerun))
	route("POST /api/v1/reports/{report}/approve", member, h.api.approve)
	route("POST /api/v1/reports/{report}/reject", member, h.api.reject)
	route("POST /api/v1/reports/{report}/watch", member, h.api.watch)
	route("GET /api/v1/reports/{report}/fork", visitor, h.api.fork)
	route("POST /api/v1/reports/{report}/forks/{fork}/confirm", visitor, h.api.confirmFix)
	route("POST /api/v1/reports/{report}/sweeps", member, creates(h.api.createSweep))
	route("GET /api/v1/sweeps/{sweep}", visitor, h.api.sweep)
	route("POST /api/v1/sweeps/{sweep}/cancel", visitor, h.api.cancelSweep)
	route("GET /api/v1/runs/{run}", visitor, h.api.run)
	route("GET /api/v1/runs/{run}/log", visitor, h.reports.rawLog)
	route("GET /api/v1/runs/{run}/trace.json", visitor, h.reports.chromeTrace)
	route("GET /api/v1/runs/{run}/proc", visitor, h.reports.snapshots)
	route("GET /api/v1/runs/{run}/lock", visitor, h.reports.locks)
	route("GET /api/v1/runs/{run}/artifacts", visitor, h.reports.artifacts)
	route("GET /api/v1/runs/{run}/artifact", visitor, h.reports.artifact)
	route("GET /api/v1/runs/{run}/code", visitor, h.reports.codeJSON)
	route("GET /api/v1/runs/{run}/code.txt", visitor, h.reports.codeText)
	route("POST /api/v1/runs/{run}/cancel", visitor, h.api.cancel)
	route("POST /api/v1/runs/{run}/diagnose", member, creates(h.api.diagnose))
	route("POST /api/v1/runs/{run}/shrink", member, creates(h.api.shrink))
	route("GET /api/v1/agents", visitor, h.api.agents)
	route("POST /api/v1/agents", contributor, creates(h.api.createAgent))
	route("DELETE /api/v1/agents/{agent}", contributor, noContent(h.agents.revoke))
	route("GET /api/v1/account/reports", contributor, h.api.ownReports)
	route("POST /api/v1/invitations", admin, creates(h.api.invite))

	route("GET /", visitor, h.browse.dashboard)
	route("GET /search", visitor, h.browse.search)
	route("GET /docs", visitor, manualContents)
	route("GET /docs/*", visitor, manualPage)
	route("GET /presets/{preset}", visitor, h.browse.presetPage)
	route("POST /presets/{preset}", visitor, actsOnce(replies, h.browse.submitPreset))

	route("GET /new", visitor, h.editor.page)
	route("POST /new", visitor, s.loader.receiving(formReadFactor*limits.Bytes, h.editor.form))
	route("GET /upload", member, uploadPage)
	route("POST /upload", member, s.loader.receiving(maxUploadBody(limits), h.editor.upload))
	route("GET /compare", visitor, h.reports.comparePage)

	route("GET /r/{report}", visitor, h.reports.page)
	route("GET /r/{report}/version", visitor, h.reports.version)
	route("GET /r/{report}/files/*", visitor, h.reports.file)
	route("GET /r/{report}/card.png", visitor, h.reports.card)
	route("GET /r/{report}/badge.svg", visitor, h.reports.badge)
	route("GET /r/{report}/share.md", visitor, h.reports.post)
	route("GET /r/{report}/bundle.tar.gz", visitor, h.reports.bundle)
	route("GET /r/{report}/fix.patch", visitor, s.loader.queued(h.reports.patch))
	route("GET /r/{report}/runs/{run}", visitor, h.reports.page)
	route("GET /r/{report}/runs/{run}/log", visitor, h.reports.logPage)
	route("GET /r/{report}/runs/{run}/lock", visitor, h.reports.lockPage)
	route("GET /r/{report}/runs/{run}/code", visitor, h.reports.codePage)
	route("GET /r/{report}/runs/{run}/timeline.json", visitor, h.reports.timeline)
	route("GET /r/{report}/runs/{run}/live", visitor, h.live.follow)
	route("POST /r/{report}/runs", visitor, actsOnce(replies, h.buttons.rerun))
	route("GET /r/{report}/pick", visitor, h.editor.pickPage)
	route("POST /r/{report}/pick", visitor, h.editor.pick)
	route("POST /r/{report}/approve", member, h.reviews.approve)
	route("POST /r/{report}/reject", member, actsOnce(replies, h.reviews.reject))
	route("POST /r/{report}/watch", member, h.buttons.watch)
	route("POST /r/{report}/forks/{fork}/confirm", visitor, h.buttons.confirmFix)
	route("POST /r/{report}/delete", visitor, thenRedirect("/", h.buttons.deleteReport))
	route("POST /r/{report}/runs/{run}/cancel", visitor, h.buttons.cancel)
	route("POST /r/{report}/runs/{run}/diagnose", member, actsOnce(replies, h.buttons.diagnose))
	route("POST /r/{report}/runs/{run}/shrink", member, actsOnce(replies, h.buttons.shrink))
	route("GET /r/{report}/sweeps", member, h.sweeps.page)
	route("POST /r/{report}/sweeps", member, actsOnce(replies, h.sweeps.start))
	route("GET /r/{report}/sweeps/{sweep}", visitor, h.reports.sweepPage)
	route("GET /r/{report}/sweeps/{sweep}/live", visitor, h.live.followSweep)
	route("POST /r/{report}/sweeps/{sweep}/cancel", visitor, h.sweeps.cancel)
	route("GET /review", member, h.reviews.page)

	route("GET /agents", visitor, h.agents.listPage)
	route("POST /agents", contributor, actsOnce(replies, h.agents.register))
	route("GET /agents/{agent}", visitor, h.agents.page)
	route("POST /agents/{agent}", contributor, h.agents.configure)
	route("POST /agents/{agent}/revoke", contributor, thenRedirect("/agents", h.agents.revoke))
	route("GET /download/{program}", visitor, h.agents.download)

	route("GET /signin", visitor, h.accounts.signInPage)
	route("POST /signin", visitor, h.accounts.signInWithToken)
	route("GET /signin/{link}", visitor, h.accounts.signInWithLink)
	route("POST /signin/{link}", visitor, actsOnce(replies, h.accounts.signInWithLink))
	route("GET /join/{link}", visitor, h.accounts.joinPage)
	route("POST /join/{link}", visitor, actsOnce(replies, h.accounts.join))
	route("POST /join/{link}/accept", contributor, thenRedirect("/", h.accounts.acceptInvitation))
	route("POST /auth/{provider}", visitor, h.accounts.signInWithProvider)
	route("GET /auth/{provider}/callback", visitor, h.accounts.returnFromProvider)
	route("POST /auth/{provider}/link", contributor, h.accounts.linkProvider)
	route("POST /auth/{provider}/unlink", member, thenRedirect("/account", h.accounts.unlinkProvider))
	route("POST /signout", visitor, thenRedirect("/", h.accounts.signOut))
	route("GET /account", contributor, h.accounts.accountPage)
	route("GET /account/reports", contributor, h.browse.ownReports)
	route("POST /account", contributor, h.accounts.rename)
	route("POST /account/tokens", contributor, actsOnce(replies, h.accounts.createToken))
	route("POST /account/tokens/{token}/revoke", contributor, thenRedirect("/account", h.accounts.revokeToken))
	route("POST /account/sessions/end", contributor, thenRedirect("/account", h.accounts.signOutOthers))
	route("GET /members", admin, h.accounts.membersPage)
	route("POST /members/{member}/link", admin, actsOnce(replies, h.accounts.signInLink))
	route("POST /members/{member}/promote", admin, thenRedirect("/members", h.accounts.promote))
	route("POST /members/{member}/remove", admin, thenRedirect("/members", h.accounts.removeMember))
	route("POST /invitations", admin, actsOnce(replies, h.accounts.invite))
	route("POST /invitations/{token}/revoke", admin, thenRedirect("/members", h.accounts.revokeInvitation))

	router.Handle("GET /static/*", static.Handler())
	router.NotFound(h.guard.forRole(visitor, notFound).ServeHTTP)
	router.MethodNotAllowed(h.guard.forRole(visitor, wrongMethod(router)).ServeHTTP)
	return router
}

// noContent answers an API call whose action has no result.
func noContent(action handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := action(w, r)
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		return err
	}
}

// thenRedirect sends the browser on to a page after a form's action.
func thenRedirect(page string, action handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := action(w, r); err != nil {
			return err
		}
		return redirect(w, r, page)
	}
}
