package agent

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/websocket"

	"gpurepro/repro"
)

// dialerFor honours HTTPS_PROXY and its relatives, as the command line's other requests do.
func dialerFor(endpoint string) (*websocket.Dialer, error) {
	request, err := http.NewRequest(http.MethodGet, endpoint, nil)
	if err != nil {
		return nil, err
	}
	proxy, err := http.ProxyFromEnvironment(request)
	if err != nil {
		return nil, &repro.Problem{Message: "HTTPS_PROXY or HTTP_PROXY holds no valid address"}
	}
	return dialerThrough(proxy, nil)
}

// dialerThrough puts a proxy's address in the terms of the websocket library, which knows only http and socks5.
// With no proxy it dials directly, and with no trust it trusts the system's authorities.
func dialerThrough(proxy *url.URL, trust *tls.Config) (*websocket.Dialer, error) {
	dialer := &websocket.Dialer{TLSClientConfig: trust}
	if proxy == nil {
		return dialer, nil
	}
	known := *proxy
	switch proxy.Scheme {
	case "http":
	case "socks5", "socks5h":
		known.Scheme = "socks5"
	case "https": // This is the same conversation as with an http proxy, inside TLS.
		known.Scheme, dialer.NetDialContext = "http", (&tls.Dialer{Config: trust}).DialContext
		if proxy.Port() == "" {
			known.Host = net.JoinHostPort(proxy.Hostname(), "443")
		}
	default:
		const message = "the proxy's address must start with http://, https:// or socks5://, not %s://"
		return nil, &repro.Problem{Message: fmt.Sprintf(message, proxy.Scheme)}
	}
	dialer.Proxy = http.ProxyURL(&known)
	return dialer, nil
}
