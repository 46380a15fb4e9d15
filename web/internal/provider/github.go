package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"gpurepro/store"
)

// maxUserBytes is far more than GitHub says about a user.
const maxUserBytes = 1 << 20

// NewGitHub is for an OAuth app on GitHub, which has no OpenID Connect for people. It asks for no scope, and so
// sees only the public profile.
func NewGitHub(config Config, baseURL string) *Provider {
	return newProvider("github", config, baseURL, gitHub{site: config.URL})
}

type gitHub struct{ site string }

func (g gitHub) endpoint(context.Context) (oauth2.Endpoint, error) {
	return oauth2.Endpoint{
		AuthURL:   g.site + "/login/oauth/authorize",
		TokenURL:  g.site + "/login/oauth/access_token",
		AuthStyle: oauth2.AuthStyleInParams,
	}, nil
}

// api has a host of its own on the sites that GitHub runs, and is a path on an Enterprise Server.
func (g gitHub) api() string {
	site, err := url.Parse(g.site)
	if err == nil && (site.Host == "github.com" || strings.HasSuffix(site.Host, ".ghe.com")) {
		return "https://api." + site.Host
	}
	return g.site + "/api/v3"
}

func (g gitHub) identify(ctx context.Context, token *oauth2.Token, _ string) (store.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.api()+"/user", nil)
	if err != nil {
		return store.Identity{}, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	token.SetAuthHeader(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return store.Identity{}, err
	}
	defer response.Body.Close()
	var user struct {
		ID    int64 // a login can be given up, and taken by someone else
		Login string
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxUserBytes)).Decode(&user)
	if err != nil || response.StatusCode != http.StatusOK || user.ID == 0 {
		return store.Identity{}, fmt.Errorf("%s named no user, and answered %s", request.URL, response.Status)
	}
	return store.Identity{Issuer: g.site, Subject: strconv.FormatInt(user.ID, 10), Name: publicName(user.Login)}, nil
}
