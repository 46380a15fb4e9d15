package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"gpurepro/repro"
	"gpurepro/web"
)

// signInFlags name the providers through which anyone may sign in as a contributor.
type signInFlags struct {
	OIDCIssuer string `group:"Sign-in" name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider."`
	OIDCName   string `group:"Sign-in" name:"oidc-name" placeholder:"NAME" help:"What pages call that provider."`
	OIDCID     string `group:"Sign-in" name:"oidc-client-id" placeholder:"ID" help:"This server's client there."`
	OIDCSecret string `group:"Sign-in" name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret."`

	GitHubID     string `group:"Sign-in" name:"github-client-id" placeholder:"ID" help:"An OAuth app on GitHub."`
	GitHubSecret string `group:"Sign-in" name:"github-client-secret" placeholder:"SECRET" help:"That app's secret."`
	GitHubURL    string `group:"Sign-in" name:"github-url" placeholder:"URL" help:"A GitHub Enterprise site."`
}

func (f signInFlags) oidc() (web.Provider, error) {
	p := newProvider(f.OIDCName, f.OIDCIssuer, f.OIDCID, f.OIDCSecret)
	if p == (web.Provider{}) {
		return p, nil
	}
	if p.URL == "" || p.ClientID == "" {
		return p, &repro.Problem{Message: "OpenID Connect needs both --oidc-issuer and --oidc-client-id"}
	}
	host, err := providerHost("--oidc-issuer", p.URL)
	p.Name = cmp.Or(p.Name, host)
	return p, err
}

func (f signInFlags) gitHub() (web.Provider, error) {
	p := newProvider("", f.GitHubURL, f.GitHubID, f.GitHubSecret)
	if p == (web.Provider{}) {
		return p, nil
	}
	if p.ClientID == "" || p.ClientSecret == "" {
		return p, &repro.Problem{Message: "GitHub needs both --github-client-id and --github-client-secret"}
	}
	p.Name, p.URL = "GitHub", cmp.Or(strings.TrimRight(p.URL, "/"), "https://github.com")
	_, err := providerHost("--github-url", p.URL)
	return p, err
}

// newProvider trims each value, since a secret that was read from a file often ends in a newline.
func newProvider(name, address, clientID, clientSecret string) web.Provider {
	return web.Provider{
		Name: strings.TrimSpace(name), URL: strings.TrimSpace(address),
		ClientID: strings.TrimSpace(clientID), ClientSecret: strings.TrimSpace(clientSecret),
	}
}

// providerHost refuses plain HTTP to another machine, where anyone on the way could sign in as anyone.
func providerHost(flag, text string) (string, error) {
	if address, err := url.Parse(text); err == nil && address.Host != "" {
		ip, _ := netip.ParseAddr(address.Hostname())
		isLocal := ip.IsLoopback() || address.Hostname() == "localhost"
		if address.Scheme == "https" || address.Scheme == "http" && isLocal {
			return address.Host, nil
		}
	}
	return "", &repro.Problem{Key: flag, Message: fmt.Sprintf("must begin with https://, and %q does not", text)}
}
