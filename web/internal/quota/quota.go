// Package quota tells clients apart by address, and limits what each address may use: runs in a
// minute, runs that it follows at once, and memory for large transfers.
package quota

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/go-chi/httprate"
)

// Exceeded is the error for a client that is past a limit. Its text is meant for that client.
type Exceeded string

func (e Exceeded) Error() string { return string(e) }

// Config holds the operator's choices.
type Config struct {
	TrustedProxies []netip.Prefix // whose X-Forwarded-For is believed
	RunsPerMinute  int            // how many runs a visitor's address may ask for
	MaxViewers     int            // how many runs one address may follow at once
}

// A Limiter counts what each address uses. Requests must have passed through FindAddress.
type Limiter struct {
	config    Config
	salt      string // keeps visitors' addresses out of the database
	runs      *httprate.RateLimiter
	transfers transfers

	mu      sync.Mutex
	viewers map[string]int // by address; guarded by mu
}

// New makes a limiter with nothing counted.
func New(config Config) *Limiter {
	return &Limiter{
		config:  config,
		salt:    rand.Text(),
		runs:    httprate.NewRateLimiter(config.RunsPerMinute, time.Minute),
		viewers: map[string]int{},
	}
}

// FindAddress is middleware that puts the client's address into the request's context.
func (l *Limiter) FindAddress(next http.Handler) http.Handler {
	var proxies []string
	for _, prefix := range l.config.TrustedProxies {
		proxies = append(proxies, prefix.String())
	}
	if len(proxies) > 0 {
		next = middleware.ClientIPFromXFF(proxies...)(next)
	}
	// The connection's address is set first, and stays for a request that names no other client, such
	// as one from the proxy's own machine.
	return middleware.ClientIPFromRemoteAddr(next)
}

// Address is a salted hash of the client's address. It is the same for a whole IPv6 /64, since one
// household has that many addresses.
func (l *Limiter) Address(ctx context.Context) string {
	sum := sha256.Sum256([]byte(l.salt + httprate.CanonicalizeIP(middleware.GetClientIP(ctx))))
	return fmt.Sprintf("visitor %x", sum[:8])
}

// ChargeRun counts a visitor's request for runs, and returns their Address. It sets the response's
// rate limit headers.
func (l *Limiter) ChargeRun(w http.ResponseWriter, r *http.Request) (address string, err error) {
	address = l.Address(r.Context())
	if l.runs.OnLimit(w, r, address) {
		return "", Exceeded(fmt.Sprintf(
			"visitors may ask for %d runs a minute, as may contributors; wait a minute", l.config.RunsPerMinute))
	}
	return address, nil
}

// AddViewer counts a live page, or a request that waits for a run, until remove is called.
func (l *Limiter) AddViewer(ctx context.Context) (remove func(), err error) {
	address := l.Address(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.viewers[address] >= l.config.MaxViewers {
		return nil, Exceeded(fmt.Sprintf(
			"your address has %d live pages open or requests waiting, which is the limit; close some",
			l.config.MaxViewers))
	}
	l.viewers[address]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.viewers[address]--
		if l.viewers[address] == 0 {
			delete(l.viewers, address)
		}
	}, nil
}

// Viewers is how many viewers all addresses have together.
func (l *Limiter) Viewers() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := 0
	for _, count := range l.viewers {
		total += count
	}
	return total
}
