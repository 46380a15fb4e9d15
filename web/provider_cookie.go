package web

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"gpurepro/web/internal/provider"
)

const (
	// pendingCookie begins the name of a cookie that ends in an attempt's state, so each tab has its own.
	pendingCookie = "gpurepro_signin_"
	// pendingLifetime is how long someone may take at their provider.
	pendingLifetime = 15 * time.Minute
)

// A pendingSignIn waits in the browser while that is at a provider. So it costs the server nothing, and outlives
// a restart. It needs no signature, since its browser can gain nothing by changing it.
type pendingSignIn struct {
	provider.Attempt
	Next    string // the page to return to
	LinkTo  string // the account to link the identity to, if this is no sign-in
	Expires time.Time
}

func (c cookies) keepPending(w http.ResponseWriter, p *provider.Provider, pending pendingSignIn) {
	pending.Next, pending.Expires = ownPath(pending.Next), time.Now().Add(pendingLifetime)
	text, _ := json.Marshal(pending) // it has only text and a time
	c.set(w, pendingCookie+pending.State, base64.RawURLEncoding.EncodeToString(text), "/auth/"+p.Kind, pendingLifetime)
}

// takePending finds the sign-in that the provider's answer is for, and removes its cookie.
func (c cookies) takePending(
	w http.ResponseWriter, r *http.Request, p *provider.Provider,
) (pending pendingSignIn, found bool) {
	cookie, err := r.Cookie(pendingCookie + r.URL.Query().Get("state"))
	if err != nil {
		return pending, false
	}
	c.set(w, cookie.Name, "", "/auth/"+p.Kind, -time.Second)
	text, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	found = err == nil && json.Unmarshal(text, &pending) == nil && time.Now().Before(pending.Expires)
	return pending, found
}
