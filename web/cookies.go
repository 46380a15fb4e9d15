package web

import (
	"net/http"
	"time"

	"gpurepro/store"
)

const (
	// sessionCookie holds a session.
	sessionCookie = "gpurepro_session"
	// manageCookie holds a report's manage token. A browser has one for each report, told apart by path.
	manageCookie = "gpurepro_manage"
	// runsCookie holds the token of the runs that a visitor asked for on another's report, under that report's path.
	runsCookie = "gpurepro_runs"
	// manageLifetime is how long a visitor's browser can manage their report. After that, an
	// administrator can still delete it.
	manageLifetime = 365 * 24 * time.Hour
)

// cookies sets the site's cookies.
type cookies struct {
	secure bool // the site is served over HTTPS
}

func (c cookies) set(w http.ResponseWriter, name, value, path string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.secure,
	})
}

// sessionOf is the secret in the request's session cookie, if it has one.
func sessionOf(r *http.Request) string {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c cookies) endSession(w http.ResponseWriter) { c.set(w, sessionCookie, "", "/", -time.Second) }

// showNewReport takes a browser to its new report, with the cookie that lets a visitor manage it.
func (c cookies) showNewReport(w http.ResponseWriter, r *http.Request, receipt store.Receipt) error {
	if !callerOf(r).SignedIn() {
		c.set(w, manageCookie, receipt.ManageToken, "/r/"+receipt.ReportID, manageLifetime)
	}
	return redirect(w, r, "/r/"+receipt.ReportID)
}
