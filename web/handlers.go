package web

import (
	"context"
	"strings"

	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/once"
)

// handlers has a group of handlers for each part of the site. Each group holds only what it uses.
type handlers struct {
	guard    *guard
	replies  *once.Replies
	api      *apiHandlers
	browse   *browseHandlers
	editor   *editorHandlers
	reports  *reportHandlers
	buttons  *buttonHandlers
	reviews  *reviewHandlers
	sweeps   *sweepFormHandlers
	live     *liveHandlers
	agents   *agentHandlers
	accounts *accountHandlers
}

// newHandlers wires the groups. Sockets and requests that wait give up when running ends.
func (s *Server) newHandlers(running context.Context) handlers {
	baseURL, limits := s.config.BaseURL, s.config.Limits
	service := &actions.Service{
		Store: s.store, Dispatcher: s.dispatcher,
		Limits: limits, MaxWaiting: s.config.MaxWaiting, MaxUnapproved: s.config.MaxUnapproved,
	}
	failures := failures{log: s.config.Log, maxReproBytes: limits.Bytes}
	cookies := cookies{secure: strings.HasPrefix(baseURL, "https:")}
	sockets := sockets{running: running, open: &s.openSockets}
	replies := &once.Replies{Store: s.store, Log: s.config.Log}
	return handlers{
		guard:   newGuard(s.store, s.quota, failures, baseURL),
		replies: replies,
		api: &apiHandlers{
			store: s.store, dispatcher: s.dispatcher, actions: service, loader: s.loader, hub: &s.hub,
			quota: s.quota, stopping: running.Done(), baseURL: baseURL, limits: limits,
		},
		browse: &browseHandlers{
			store: s.store, dispatcher: s.dispatcher, actions: service, loader: s.loader,
			failures: failures, cookies: cookies,
		},
		editor: &editorHandlers{
			store: s.store, dispatcher: s.dispatcher, actions: service, loader: s.loader,
			failures: failures, cookies: cookies, limits: limits, replies: replies,
		},
		reports: &reportHandlers{
			store: s.store, loader: s.loader, cache: s.cache, failures: failures, baseURL: baseURL,
		},
		buttons: &buttonHandlers{actions: service, loader: s.loader, cookies: cookies},
		reviews: &reviewHandlers{store: s.store, actions: service, failures: failures},
		sweeps:  &sweepFormHandlers{store: s.store, actions: service, loader: s.loader, failures: failures},
		live:    &liveHandlers{store: s.store, loader: s.loader, hub: &s.hub, quota: s.quota, sockets: sockets},
		agents: &agentHandlers{
			store: s.store, dispatcher: s.dispatcher, actions: service, sockets: sockets,
			failures: failures, baseURL: baseURL, downloads: s.config.Downloads,
		},
		accounts: &accountHandlers{
			store: s.store, actions: service, failures: failures, cookies: cookies, baseURL: baseURL,
			providers: s.config.providers(),
		},
	}
}
