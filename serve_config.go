package main

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/web"
)

func (c *serveCommand) config(own string) (config web.Config, err error) {
	config = web.Config{
		BaseURL: own, Limits: c.limits(), Downloads: downloads(), Log: c.logger(),
		VisitorRuns: int(c.MaxVisitorRuns), MaxWaiting: int(c.MaxWaiting), MaxUnapproved: repro.Size(c.MaxUnapproved),
		MaxConnections: int(c.MaxConnections), MaxViewers: int(c.MaxViewers),
		Heartbeat: time.Duration(c.Heartbeat), LostAfter: time.Duration(c.LostAfter),
		Expiry: time.Duration(c.ExpireAfter),
	}
	if c.BaseURL != "" {
		config.BaseURL, err = parseBaseURL(c.BaseURL)
		if err != nil {
			return config, err
		}
	}
	for _, text := range c.TrustedProxy {
		prefix, err := parseAddressOrRange(text)
		if err != nil {
			message := fmt.Sprintf("%q is not an address or a range such as 10.0.0.0/8", text)
			return config, &repro.Problem{Key: "--trusted-proxy", Message: message}
		}
		config.TrustedProxies = append(config.TrustedProxies, prefix)
	}
	config.OIDC, err = c.oidc()
	if err != nil {
		return config, err
	}
	config.GitHub, err = c.gitHub()
	return config, err
}

func parseAddressOrRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}

func parseBaseURL(text string) (string, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || !isWebOrigin(*address) {
		message := fmt.Sprintf("must be like https://repro.example.org, with no path, and %q is not", text)
		return "", &repro.Problem{Key: "--base-url", Message: message}
	}
	return address.String(), nil
}

// isWebOrigin reports whether the address is an HTTP or HTTPS host and nothing more.
func isWebOrigin(address url.URL) bool {
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	return isWeb && address.Host != "" && address == url.URL{Scheme: address.Scheme, Host: address.Host}
}

// ownURL is how this machine reaches the listener.
func ownURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// downloads lists the programs that a new agent can fetch: this one, and the health probe if it lies beside it.
// /proc/self/exe is the running program even after an upgrade has replaced its file.
func downloads() map[string]string {
	const helper = "gpurepro-cuprobe"
	programs := map[string]string{"gpurepro": "/proc/self/exe"}
	self, _ := os.Executable()
	if path := filepath.Join(filepath.Dir(self), helper); isFile(path) {
		programs[helper] = path
	}
	return programs
}
