package web

import (
	"cmp"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/klauspost/compress/gzhttp"
)

// There is no Cross-Origin-Opener-Policy, which would cut the channel that hands Perfetto a trace.
var securityHeaders = http.Header{
	"Content-Security-Policy": {
		"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	},
	"X-Content-Type-Options": {"nosniff"},
	"X-Frame-Options":        {"DENY"},
	"Referrer-Policy":        {"same-origin"}, // unlisted reports and sign-in links are secret addresses
	"Permissions-Policy":     {"camera=(), microphone=(), geolocation=()"},
	"Cache-Control":          {"private, no-cache"},
}

func secure(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, values := range securityHeaders {
			w.Header()[name] = values
		}
		next.ServeHTTP(w, r)
	})
}

func compress(next http.Handler) http.Handler {
	wrap, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false)) // fails only for invalid options
	return wrap(next)
}

// observe counts and logs requests by their route's pattern, since a path may hold a secret.
func observe(metrics *metrics, log *slog.Logger) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			began, recorder := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			next.ServeHTTP(recorder, r)
			route, took := routeOf(r), time.Since(began)
			status := cmp.Or(recorder.Status(), http.StatusSwitchingProtocols) // a websocket's is not recorded
			metrics.count(route, status, took)
			level := slog.LevelDebug
			if r.Method == http.MethodPost || r.Method == http.MethodDelete {
				level = slog.LevelInfo
			}
			if log.Enabled(r.Context(), level) {
				log.Log(r.Context(), level, "request", "method", r.Method, "route", route, "status", status,
					"took", took, "client", middleware.GetClientIP(r.Context()))
			}
		})
	}
}

func routeOf(r *http.Request) string {
	return cmp.Or(chi.RouteContext(r.Context()).RoutePattern(), "unknown")
}
