package web

import (
	"net/http"
	"net/url"
	"path"
	"strings"
)

// maxReturnPath lets the path fit in a cookie.
const maxReturnPath = 1000

// ownPath is the given address if that is a page of this site to return to after signing in, and else the dashboard.
func ownPath(address string) string {
	parsed, err := url.Parse(address) // refuses control characters, which browsers would drop
	// Browsers read a backslash as a slash, and two slashes as the start of another host.
	isPath := strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") && !strings.Contains(address, `\`)
	if err != nil || !isPath || len(address) > maxReturnPath {
		return "/"
	}
	switch first, _, _ := strings.Cut(path.Clean(parsed.Path)[1:], "/"); first {
	case "signin", "signout", "join", "auth":
		return "/"
	}
	return address
}

// referringPath is the page of this site that the request came from, or else the dashboard.
func referringPath(r *http.Request) string {
	from, err := url.Parse(r.Referer())
	// A proxy may rewrite Host, so the browser's own word counts too.
	if err != nil || from.Host != r.Host && r.Header.Get("Sec-Fetch-Site") != "same-origin" {
		return "/"
	}
	return ownPath(from.RequestURI())
}

// askingPath is the page that needed a sign-in. A form's own address is no page, so it gives the one with the form.
func askingPath(r *http.Request) string {
	if r.Method == http.MethodGet {
		return ownPath(r.URL.RequestURI())
	}
	return referringPath(r)
}
